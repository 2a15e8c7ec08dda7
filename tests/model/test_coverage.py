from cctr.model.coverage import Api, Call, Operation, coverage_of, shortfall

ITEMS = Api(
    "k",
    "Items",
    (
        Operation("GET /a", ("200", "404", "5XX")),
        Operation("PUT /a", ("200",)),
        Operation("GET /b", ()),
    ),
)


def test_statuses_are_seen_unseen_or_gaps():
    calls = [Call("k", 0, status) for status in (503, 200, 401, 200)]
    coverage = coverage_of([ITEMS, ITEMS], calls)
    assert coverage.operations[0] == ("Items", "GET /a", ("200", "503"), ("404",), ("401",))
    assert [operation.name for operation in coverage.never_called] == ["PUT /a", "GET /b"]
    assert coverage.summary == "1 of 3 operations"


def test_apis_are_counted_apart():
    coverage = coverage_of([ITEMS, ITEMS._replace(key="other")], [Call("k", 0, 200)])
    assert coverage.summary == "1 of 6 operations"


def test_the_share_is_not_rounded_up():
    coverage = coverage_of([ITEMS], [Call("k", 0, 200), Call("k", 1, 200)])
    assert shortfall(coverage, 66.6) == ""
    assert "2 of 3 operations" in shortfall(coverage, 66.7)


def test_a_run_without_a_description_reaches_no_share():
    assert "%openapi" in shortfall(coverage_of([], []), 0)


def test_an_operation_that_was_only_refused_counts_and_is_marked():
    calls = [Call("k", 0, 404), Call("k", 0, 401), Call("k", 1, 401), Call("k", 1, 200)]
    coverage = coverage_of([ITEMS], calls)
    assert coverage.summary == "2 of 3 operations"
    assert [operation.never_succeeded for operation in coverage.operations] == [True, False, False]
