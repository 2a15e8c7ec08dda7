"""Run a command in PowerShell so that a failing program stops it, as under `set -e`."""

from base64 import b64encode

from cctr.drivers.shell.launching import encode

_STOPS = "$PSNativeCommandUseErrorActionPreference"
# All on the command's first line, so that PowerShell's line numbers are the author's.
_OPENING = (
    f"$ErrorActionPreference = 'Stop'; {_STOPS} = $true; "
    "trap { if ($_.FullyQualifiedErrorId -eq 'ProgramExitedWithNonZeroCode')"
    " { exit $LASTEXITCODE }; break }; "
)
# That preference would also stop `a || b` at `a`. So it is off within each such statement, which
# PowerShell's own parser finds, and the statement stops the command if it ends in a failure.
_WITH_CHAINS = (
    ". (& { $text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('TEXT'));"
    " [scriptblock]::Create($text).Ast.FindAll({ $args[0].Operator -and"
    " $args[0].LhsPipelineChain -and $args[0].Parent.Statements }, $true) | ForEach-Object {"
    f" @{{ at = $_.Extent.StartOffset; code = '{_STOPS} = $false; try {{ ' }};"
    " @{ at = $_.Extent.EndOffset; code = '; if (-not $?) { exit [Math]::Max(1, $LASTEXITCODE) } }"
    f" finally {{ {_STOPS} = $true }}' }} }} | Sort-Object {{ $_.at }} -Descending |"
    " ForEach-Object { $text = $text.Insert($_.at, $_.code) }; [scriptblock]::Create($text) })"
)


def arguments_for(script: str) -> list[str]:
    if "||" in script:
        script = _WITH_CHAINS.replace("TEXT", b64encode(encode(script)).decode())
    return ["-NoProfile", "-NonInteractive", "-Command", _OPENING + script]
