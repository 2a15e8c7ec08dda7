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
    assert coverage.operations[0] == ("Items", "GET /a", ("200", "503"), ("404",), ("401",), False)
    assert [operation.lack for operation in coverage.operations] == ["", *["never called"] * 2]
    assert coverage.summary == "1 of 3 operations"


def test_apis_are_counted_apart():
    coverage = coverage_of([ITEMS, ITEMS._replace(key="other")], [Call("k", 0, 200)])
    assert coverage.summary == "1 of 6 operations"


def test_an_api_counts_once_under_all_its_overlays():
    plain = ITEMS._replace(origin="o")
    mended = Api("m", "Items", (Operation("GET /c", ()), Operation("PUT /a", ("201",))), "o")
    coverage = coverage_of([plain, mended], [Call("k", 1, 200), Call("m", 1, 201)])
    assert coverage.summary == "1 of 4 operations"
    assert coverage.operations[1].seen == ("200", "201")


def test_the_call_of_a_failing_case_is_told_and_does_not_count():
    coverage = coverage_of([ITEMS], [Call("k", 0, 200)], [Call("k", 0, 404), Call("k", 2, 200)])
    assert coverage.summary == "1 of 3 operations"
    assert [(each.name, each.lack) for each in coverage.most_urgent_first()] == [
        ("GET /b", "called only by failing cases"),
        ("PUT /a", "never called"),
        ("GET /a", ""),
    ]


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
