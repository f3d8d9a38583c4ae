import { slugify } from "../box/names.ts";

export const beatRef = (box: string) => `refs/walledbox/${slugify(box)}`;
export const workflowFile = (box: string) => `walledbox-heartbeat-${slugify(box)}.yml`;
export const workflowPath = (box: string) => `.github/workflows/${workflowFile(box)}`;
export const workflowPage = (repository: string, box: string) =>
  `https://github.com/${repository}/actions/workflows/${workflowFile(box)}`;
