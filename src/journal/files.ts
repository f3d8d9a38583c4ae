/** The journal's files under `folder`. */
export function journalFiles(folder: string) {
  return {
    events: `${folder}/events.jsonl`,
    /** The older half. */
    earlierEvents: `${folder}/events.jsonl.1`,
    alerts: `${folder}/alerts.json`,
    /** The task, the messages and where the loop stands. */
    loop: `${folder}/loop.json`,
    /** A file for each audit and wave. */
    runs: `${folder}/runs`,
    /** A file for each task, and the list that is derived from them. */
    tasks: `${folder}/tasks`,
    task: (id: string) => `${folder}/tasks/${id}.json`,
    taskBatch: `${folder}/tasks-batch.json`,
    taskList: `${folder}/tasks.json`,
    filedIssues: `${folder}/issues.json`,
    transcripts: `${folder}/sessions`,
    transcript: (session: string) => `${folder}/sessions/${session}.jsonl`,
    /** A link to the latest session's transcript. */
    latestTranscript: `${folder}/latest.jsonl`,
  };
}
