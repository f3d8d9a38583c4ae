import { decoded } from "../../config/toml-file.ts";
import { FILE_NAMES, type Files, foldersToSurvey, type Survey, TOOLS } from "../guess.ts";
import script from "./survey.sh?raw";

/** `run` gives the output of a command at the top of the repository. */
export async function survey(folder: string, run: (command: string[]) => Promise<string>): Promise<Survey> {
  const places = foldersToSurvey(folder);
  const output = await run(["sh", "-c", script, "survey", TOOLS.join(" "), FILE_NAMES.join(" "), ...places]);
  const rows = output.split("\n").map((line) => line.split(" "));
  const filesAt = (index: number): Files =>
    Object.fromEntries(
      rows
        .filter(([kind, at]) => kind === "file" && at === String(index))
        .map(([, , name, content = ""]) => [name, decoded(Buffer.from(content, "base64"))]),
    );
  return {
    folders: new Map(places.map((place, index) => [place, filesAt(index)])),
    missingTools: TOOLS.filter((tool) => output.includes(`missing ${tool}\n`)),
  };
}
