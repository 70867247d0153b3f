// Finds the pgmulti program, and says why it cannot serve.
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import * as path from "node:path";

const PATIENCE_SECONDS = 30;

/** A bare name is left for the system to find on PATH. */
export function resolveProgram(setting: unknown, folder: string | undefined): string {
  const given = (typeof setting === "string" && setting.trim()) || "pgmulti";
  const expanded = given.replace(/^~(?=[\\/])/, () => homedir()).replace(/^\$\{workspaceFolder\}/, ".");
  return /[\\/]/.test(expanded) ? path.resolve(folder ?? homedir(), expanded) : expanded;
}

/** Asked before starting, because the language client answers a bad program with retries and several vague errors. */
export async function findProblem(program: string, cwd: string): Promise<string | undefined> {
  const named = `The program "${program}"`;
  try {
    return await new Promise((resolve) => {
      const options = { cwd, timeout: PATIENCE_SECONDS * 1000, killSignal: "SIGKILL" as const };
      execFile(program, ["lsp", "--help"], options, (error, _stdout, stderr) => {
        if (!error) {
          resolve(undefined);
        } else if (error.code === "ENOENT") {
          resolve(`${named} was not found${path.isAbsolute(program) ? "" : " on PATH"}.`);
        } else if (error.code === "EACCES") {
          resolve(`${named} is not executable.`);
        } else if (error.killed) {
          resolve(`${named} did not answer in ${PATIENCE_SECONDS} seconds.`);
        } else {
          const reason = stderr.trim().split("\n").pop() || `status ${error.code ?? error.signal}`;
          resolve(`${named} cannot run "lsp" (${reason}).`);
        }
      }).stdin?.end();
    });
  } catch (error) {
    // Node throws some failures, such as ENOTDIR, instead of passing them to the callback.
    return `${named} cannot be run (${(error as Error).message}).`;
  }
}
