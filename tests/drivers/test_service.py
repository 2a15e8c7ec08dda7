"""`%service`, `%port`, `%ready`, `%restart` and `%stop`."""

from harness import case
from running import assert_gone, assert_passes, failure, verdicts

# It has a child, and notes its start and each signal that it is stopped with.
SERVE = """sleep 600 & echo $$ $! >> "$HERE/pids"
for s in TERM HUP; do trap "echo {0}-$s >> \\"\\$HERE/order\\"; exit" $s; done
echo {0}-up | tee -a "$HERE/order"; wait"""


def service(name, command=None, directives=(), **options):
    how = [f"%service {name}", "%ready log /-up$/", *directives]
    return case(command or SERVE.format(name), name=name, directives=how, **options)


def order(project):
    return (project / "order").read_text().split()


def test_services_live_for_their_scope_and_stop_in_reverse_with_their_children(project):
    project.write("s/_setup.txt", service("db") + service("api"))
    project.write("s/a.txt", service("one") + service("two"))
    project.write("s/b.txt", service("one") + case("cat <<one.log>>", "one-up"))
    project.write("s/_teardown.txt", case('kill -0 <<db.pid>>; echo down >> "$HERE/order"'))
    assert_passes(project.run("s", "--strict"), 7)
    assert " ".join(order(project)) == (
        "db-up api-up one-up two-up two-TERM one-TERM one-up one-TERM down api-TERM db-TERM"
    )
    assert_gone(project / "pids")


def test_each_way_to_be_ready(project):
    project.write("s/_setup.txt", "%port web\n" + case("true"))
    start = "exec python -m http.server --bind 127.0.0.1 <<web>>"
    connect = "exec 3<>/dev/tcp/127.0.0.1/<<web>>"
    by_url = ["%service web_server", "%ready http://127.0.0.1:<<web>>/late"]
    project.write("s/u.txt", case(f"(sleep 0.5; touch late) & {start}", directives=by_url))
    project.write("s/v.txt", case("test -e late"))
    outcome = project.corpus(
        case(start, directives=["%service a", "%ready tcp <<web>>"])
        + case(connect)
        + case("sleep 0.1; touch f; sleep 600", directives=["%service b", "%ready if: test -e f"])
        + case("test -e f")
        + case("sleep 600", directives=["%service c"])
    )
    assert_passes(outcome, 8)


def test_ports_are_not_shared(project):
    for suite in "abcd":
        note = case('echo <<x>> <<y>> >> "$HERE/order"', directives=["%port y"])
        project.write(f"c/{suite}/t.txt", "%port x\n" + note + note)
    assert_passes(project.run("c"), 8)
    assert len(set(order(project))) == 12


def test_a_service_that_is_never_ready_fails_with_its_log(project, server):
    def starting(name, command, ready):
        return case(command, name=name, directives=[f"%service {name}", "%port p", ready])

    stays = 'echo $$ >> "$HERE/pids"; exec sleep 600'
    outcome = project.corpus(
        starting("dies", "echo no-$((2))-db >&2; exit 3", "%ready tcp <<p>> within 10m")
        + starting("forks", 'sleep 600 & echo $! >> "$HERE/pids"', "%ready tcp <<p>>")
        + starting("deaf", stays, "%ready tcp <<p>> within 200ms")
        + starting("ill", stays, f"%ready {server.url}/status/302 within 1s")
        + starting("hangs", stays, "%ready if: sleep 600 within 200ms")
        + case("echo <<ill.pid>>", name="user"),
        "-v",
    )
    assert outcome.code == 1
    assert "exited with status 3 before it was ready" in failure(outcome, "dies")
    assert "no-2-db" in failure(outcome, "dies")
    assert "exited with status 0" in failure(outcome, "forks")
    assert "not ready within 200ms: nothing listens on" in failure(outcome, "deaf")
    assert "/status/302" in failure(outcome, "ill")
    assert "not ready within 200ms" in failure(outcome, "hangs")
    assert verdicts(outcome)["user"] == "skipped"
    assert "Errors:" not in outcome.out
    assert_gone(project / "pids")


def test_a_service_that_dies_unasked_fails_the_run_even_at_the_very_end(project):
    project.write("s/_setup.txt", service("api"))
    outcome = project.corpus(case("kill -KILL <<api.pid>>"))
    assert outcome.code == 1
    assert "the service 'api' was killed by SIGKILL" in outcome.out
    assert "api-up" in outcome.out
    assert_gone(project / "pids")


def test_a_failure_shows_what_was_logged_while_it_ran(project):
    outcome = project.corpus(service("api") + case("echo now-$((2)) >> <<api.log>>; false"))
    assert "Log of api:\n  | now-2" in failure(outcome, "a")
    assert "api-up" not in failure(outcome, "a")


def test_restart_and_stop(project):
    project.write("s/_setup.txt", service("api"))
    alive = "kill -0 <<api.pid>>; echo <<api.pid>>"
    project.write("s/u.txt", case(alive, "<<pid>>") + case("true", directives=["%stop api"]))
    twice = "test -e f || { touch f; false; }"
    outcome = project.corpus(
        case(alive, "<<old>>")
        + case(alive, "<<new>>", directives=["%restart api SIGKILL"], where=["new != old"])
        + case(twice, directives=["%restart api SIGHUP", "%wait 5m"])
        + case("kill -0 <<api.pid>>", directives=["%stop api", "%exit nonzero"])
        + case("true", directives=["%restart api"]),
        "--strict",
    )
    assert_passes(outcome, 8)
    assert " ".join(order(project)) == "api-up api-up api-HUP api-up api-TERM api-up api-TERM"
    assert_gone(project / "pids")


def test_a_failed_restart_fails_its_case_however_often_that_may_try(project):
    outcome = project.corpus(
        service("api", "mkdir lock; echo api-up; sleep 600")
        + case("true", name="waits", directives=["%restart api", "%wait 10m"])
        + case("true", name="retries", directives=["%restart api", "%retry 2"]),
        "-v",
    )
    assert verdicts(outcome) == {"api": "passed", "waits": "failed", "retries": "failed"}
    assert "File exists" in failure(outcome, "waits")


def test_a_retried_service_starts_anew_and_a_namesake_is_refused(project):
    counting = 'echo $$ >> "$HERE/pids"; echo $(wc -l < "$HERE/pids")-up; sleep 600'
    outcome = project.corpus(
        service("api", counting, ["%retry 1"], expected="2-up")
        + case("sleep 600", name="twin", directives=["%service api"]),
        "-v",
    )
    assert verdicts(outcome) == {"api": "flaky", "twin": "failed"}
    assert "running already" in failure(outcome, "twin")
    assert_gone(project / "pids")


def test_another_server_cannot_answer_for_a_service(project, cctr):
    start = "exec python -m http.server --bind 127.0.0.1 <<web>>"
    signs = {"url": "%ready http://127.0.0.1:<<web>>/", "port": "%ready tcp <<web>>"}
    text = "%port web\n" + case(start, directives=["%service old", signs["port"]])
    for name, sign in signs.items():
        text += case(
            'touch "$HERE/ran"; sleep 600', name=name, directives=[f"%service {name}", sign]
        )
    project.write("s/t.txt", text)
    outcome = cctr("s")
    assert all("answers before the service has started" in failure(outcome, name) for name in signs)
    assert not (project / "ran").exists()
