"""A real Neovim, set up with the lines of the manual, gets what the manual promises."""

import json
import re
import subprocess

from harness import ROOT, case, require

# Each step waits for its effect, as a person would.
SESSION = r"""
local seen = {}
local function await(what, condition) assert(vim.wait(60000, condition, 10), what) end
local function text() return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n") end
local function has(piece) return function() return text():find(piece, 1, true) ~= nil end end
local function go(piece) vim.fn.cursor(1, 1); assert(vim.fn.search("\\V" .. piece) > 0, piece) end
local function code(wanted)
  await(wanted, function() return (vim.diagnostic.get(0)[1] or {}).code == wanted end)
  return vim.diagnostic.get(0)[1]
end
local function act(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(a) return a.title == title end })
end

vim.cmd.edit("corpus/t.cctr")
local found = code("undefined-name")
local line = vim.fn.getline(found.lnum + 1)
seen.underlined = line:sub(found.col + 1, found.end_col)
go("totl"); act("Write 'total'"); await("the fix", has('!= total'))
vim.lsp.buf.format(); await("the table", has("| 2     |"))
go("<<total")
await("colour", function() return #(vim.lsp.semantic_tokens.get_at_pos() or {}) > 0 end)
seen.colour = vim.lsp.semantic_tokens.get_at_pos()[1].type
await("a lens", function() return #vim.lsp.codelens.get({ bufnr = 0 }) > 0 end)

go("echo bye"); act("Run this case")
seen.failed_at = code("failed").lnum + 1
vim.cmd("let &undolevels = &undolevels")
act("Accept the output"); await("the output", has("---\nbye"))
vim.cmd.undo(); await("the undo", has("---\nhello"))

go("price>>"); vim.lsp.buf.rename("cost"); await("the new name", has("<<cost>>"))
vim.lsp.buf.definition(); await("the setup", has("<<cost: int>>"))
seen.defined_in = vim.fn.expand("%:t")
vim.cmd.wall()
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
"""


def test_an_authors_session(project, unmeasured):
    require("nvim")
    manual = (ROOT / "docs/editors-and-python.md").read_text()
    (lines,) = re.findall(r"(?s)```lua\n(.*?)```", manual)
    project.write("home/nvim/init.lua", lines)
    project.write("session.lua", SESSION)
    project.write("corpus/_setup.txt", case("echo 25", "<<price: int>>"))
    quote = case(
        "expr <<seats>> \\* <<price>>",
        "<<total: int>>",
        directives=["%each", "|seats|", "|2|"],
        where=['"😀é" != totl'],
    )
    project.write("corpus/t.cctr", quote + case("echo bye", "hello", name="b"))
    homes = {f"XDG_{kind}_HOME": str(project / "home") for kind in ("CONFIG", "DATA", "STATE")}
    done = subprocess.run(
        ["nvim", "--headless", "-c", "luafile session.lua", "-c", "qall!"],
        cwd=project.root,
        env=project.environment(homes),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert (project / "seen.json").exists(), done.stderr
    assert json.loads((project / "seen.json").read_text()) == {
        "underlined": "totl",
        "colour": "parameter",
        "failed_at": 19,
        "defined_in": "_setup.txt",
    }
    assert project.run("corpus/t.cctr:1", "--strict").code == 0
