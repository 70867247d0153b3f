// Runs `pgmulti lsp`. package.json keeps VS Code from loading this in a workspace that is not trusted.
import { homedir } from "node:os";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { findProblem, resolveProgram } from "./program";

const SETTING = "pgmulti.path";
// PostgreSQL extensions claim *.sql under names of their own.
const LANGUAGES = ["sql", "postgres", "pgsql"];

let output: vscode.OutputChannel;
let client: LanguageClient | undefined;
// Starts and stops take turns, so that quick changes never leave two servers running.
let turn = Promise.resolve();

export function activate(context: vscode.ExtensionContext): void {
  output = vscode.window.createOutputChannel("pgmulti");
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("pgmulti.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(SETTING) && restart()),
  );
  void restart();
}

export function deactivate(): Promise<void> {
  return enqueue(stop);
}

function restart(): Promise<void> {
  void enqueue(stop);
  return enqueue(start);
}

function enqueue(step: () => Promise<void>): Promise<void> {
  turn = turn.then(step).catch((error) => output.appendLine(String(error)));
  return turn;
}

async function stop(): Promise<void> {
  const running = client;
  client = undefined;
  await running?.dispose();
}

async function start(): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  const command = resolveProgram(vscode.workspace.getConfiguration().get(SETTING), folder);
  // Never the folder of a loose file: nobody has trusted it, and Windows looks for programs there first.
  const cwd = folder ?? homedir();
  const problem = await findProblem(command, cwd);
  if (problem) {
    void complain(problem);
    return;
  }
  output.appendLine(`Starting ${command} lsp`);
  client = new LanguageClient(
    "pgmulti",
    { command, args: ["lsp"], options: { cwd } },
    { documentSelector: LANGUAGES.map((language) => ({ scheme: "file", language })), outputChannel: output },
  );
  await client.start();
}

async function complain(problem: string): Promise<void> {
  output.appendLine(problem);
  const message = `${problem} Install pgmulti, or give its location in the setting ${SETTING}.`;
  const choice = await vscode.window.showErrorMessage(message, "Open Setting", "Try Again");
  if (choice === "Open Setting") {
    await vscode.commands.executeCommand("workbench.action.openSettings", SETTING);
  } else if (choice === "Try Again") {
    await restart();
  }
}
