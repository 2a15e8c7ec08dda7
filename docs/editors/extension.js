// Starts `cctr --lsp` for corpora, Markdown documents and the tables that they read.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = workspace.getConfiguration("cctr").get("path");
  const documentSelector = [
    { scheme: "file", language: "cctr" },
    { scheme: "untitled", language: "cctr" },
    { scheme: "file", language: "markdown" },
    { scheme: "file", pattern: "**/*.csv" },
  ];
  client = new LanguageClient("cctr", { command, args: ["--lsp"] }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
