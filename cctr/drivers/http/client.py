"""The observation of an answer that is given, not fetched."""

from cctr.model.observation import JsonText, Observation


def answered(status: int, headers: dict[str, str], text: str, ms: int) -> Observation:
    def response(seen: Observation) -> dict[str, object]:
        body = {"text": seen.written, "json": JsonText(seen.written)}
        return {"status": seen.head, "headers": headers, "ms": ms, **body}

    output = f"{status}\n{text}".rstrip("\n")
    return Observation(output, head=status, body=text, channels={"response": response})
