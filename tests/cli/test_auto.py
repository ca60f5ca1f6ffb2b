"""`bossa-lab auto`."""


def test_it_reports_progress_and_its_choice_and_writes_a_model(command, photographs, tmp_path):
    model = tmp_path / "best.bossa"
    status, output, errors = command("auto", photographs, "--budget", 1, "-o", model, "--json")
    assert status == 0
    assert "Best of 1 so far" in errors and "would try more" in errors
    assert output["chosen"]["config"] == output["cheapest"]["config"] == output["results"][0]["config"]
    assert output["chosen"]["accuracy"] > output["majority"]
    assert command("predict", model, photographs / "rocket" / "00.png")[0] == 0
    assert [sweep["id"] for sweep in command("list", "--json")[1]["sweeps"]] == [output["sweep"]]
    assert "The choice scores" in command("auto", photographs, "--budget", 1)[1]


def test_a_bad_budget_is_refused(command):
    status, _, errors = command("auto", "tiles", "--budget", "soon")
    assert status == 2
    assert "budget cannot be 'soon'" in errors
