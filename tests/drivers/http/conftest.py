import pytest


@pytest.fixture
def run(cctr, project, server):
    """Run cases with -v, in this process, under the test server as their base."""

    def run(cases, *args, top=(), env=None, base=None):
        head = "\n".join([f"%base {base or f'{server.url}/v1'}", *top])
        project.write("s/t.txt", f"{head}\n\n{cases}")
        return cctr("s", "-v", *args, env={"API": server.url, **(env or {})})

    return run
