"""`bossa-lab train`, `evaluate`, `predict` and `search`, which make and use saved models."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from bossa_core.analysis.measures import in_a_sentence
from bossa_core.analysis.percentages import percent
from bossa_core.cli.evidence import write_evidence
from bossa_core.cli.options import add_dataset_options, add_fields, add_spec_options, settings_from, spec_from
from bossa_core.cli.terminal import (
    Action,
    add_json_option,
    print_json,
    print_table,
    print_tables,
    progress_bars,
    say,
    warn,
)
from bossa_core.datasets.dataset import Image, Skipped
from bossa_core.datasets.loader import load_files
from bossa_core.errors import InputError
from bossa_core.evaluation.thresholds import OperatingPoint
from bossa_core.experiments.spec import MEASURE_FIELDS
from bossa_core.library_threads import single_threaded_libraries
from bossa_core.models.evidence.files import plan_files
from bossa_core.models.files import load_model, save_model
from bossa_core.models.model import Answer, Model
from bossa_core.storage.outputs import MODEL, PREDICTIONS
from bossa_core.wording import counted
lazy from bossa_core.analysis.evaluations import evaluation_notes, evaluation_sentence, evaluation_tables
lazy from bossa_core.export.answers import answers_table
lazy from bossa_core.export.tables import to_csv
lazy from bossa_core.models.evaluation import evaluate_model
lazy from bossa_core.models.result_specs import spec_of_id
lazy from bossa_core.models.trainer import train_model


def train(parser: argparse.ArgumentParser) -> Action:
    add_spec_options(parser, sweep=False)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.bossa", help="The file to write.")
    parser.add_argument("--all-images", action="store_true", help="Train on a given split's test part too.")
    parser.add_argument(
        "--names", action="store_true", help="Put the training files' names in the model, for search on other machines."
    )
    return _train


def evaluate(parser: argparse.ArgumentParser) -> Action:
    _add_model_options(parser)
    add_dataset_options(parser, sized=False)
    add_fields(parser, MEASURE_FIELDS)
    parser.add_argument("--all-images", action="store_true", help="Test on a given split's other parts too.")
    return _evaluate


def predict(parser: argparse.ArgumentParser) -> Action:
    _add_query_options(parser, "Images, videos, folders or zips of them, or manifests.")
    table = "Write a row per file: its class, each class's probability, and whether the model is unsure."
    parser.add_argument("--csv", type=Path, metavar="FILE", help=table)
    explanation = "Write STEM.png and STEM.npy there: which places spoke for and against each image's class."
    parser.add_argument("--explain", type=Path, metavar="FOLDER", help=explanation)
    return _predict


def search(parser: argparse.ArgumentParser) -> Action:
    _add_query_options(parser, "The query image, or several.")
    parser.add_argument("--top", type=int, default=10, metavar="K", help="How many matches to show; 10 by default.")
    return _search


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="A file from `bossa-lab train` or the Search page.")
    add_json_option(parser)


def _add_query_options(parser: argparse.ArgumentParser, files: str) -> None:
    _add_model_options(parser)
    parser.add_argument("files", nargs="+", metavar="FILE", help=files)


def _train(options: argparse.Namespace) -> None:
    MODEL.check(options.output)
    with progress_bars() as progress:
        is_result = options.result is not None
        spec = spec_of_id(options.result, settings_from(options), progress) if is_result else spec_from(options)
        model = train_model(spec, progress, all_images=options.all_images, notify=warn)
    save_model(model, options.output, names=options.names)
    score, metric = model.validation_score, in_a_sentence(model.config.metric)
    checked = "" if score is None else f", inner-fold {metric} {percent(score)}"
    weighed = " weighed equally" * (model.config.class_weight == "balanced")
    say(
        f"Wrote {options.output}: {len(model.labels):,} images from {model.trained_on}, "
        f"{len(model.classes)} classes{weighed}, C = {model.classifier.c:g}{checked}."
    )


def _inputs(options: argparse.Namespace) -> tuple[Model, Sequence[Image], Sequence[Skipped]]:
    """The model, the images, and the files that could not be read. One bad file among many stops nothing."""
    model = load_model(options.model)
    images, skipped = load_files(dict.fromkeys(options.files))
    if not images:
        raise InputError("\n".join(f"Cannot use {file.path}: {file.reason}" for file in skipped))
    return model, images, skipped


def _evaluate(options: argparse.Namespace) -> None:
    spec, model = spec_from(options), load_model(options.model)
    point = OperatingPoint.of(spec.model_dump())
    with progress_bars() as progress:
        found = evaluate_model(model, spec.dataset, progress, all_images=options.all_images, point=point, by=spec.by)
    for warning in found["warnings"]:
        warn(f"Warning: {warning}")
    if options.json:
        print_json(found)
        return
    print_tables(evaluation_tables(found))
    cautions = (f"Caution: {fact}" for fact in found["undermined_by"])
    for sentence in (*evaluation_notes(found), evaluation_sentence(found), *cautions):
        say(sentence)


def _ask(model: Model, images: Sequence[Image], skipped: Sequence[Skipped], top: int) -> dict[str, Answer]:
    with single_threaded_libraries():
        answers = model.ask_files(images, top=top)
    if top and not model.names:
        warn("The training files' names are not on this machine, so matches are numbered. `train --names` stores them.")
    for file in skipped:
        warn(f"Skipped {file.path}: {file.reason}")
    for name in (name for name, answer in answers.items() if answer.blank):
        warn(f"{name} is blank or too small for this model, so its answer says nothing about it.")
    return answers


def _predict(options: argparse.Namespace) -> None:
    if options.csv:
        PREDICTIONS.check(options.csv)
    model, images, skipped = _inputs(options)
    paths = plan_files(options.explain, images) if options.explain else []
    answers = _ask(model, images, skipped, 0)
    for caveat in model.caveats:
        warn(caveat)
    if options.csv:
        PREDICTIONS.write(options.csv, to_csv(answers_table(answers, model.classes, images)))
    written = write_evidence(model, images, paths, answers) if paths else {}
    if options.json:
        keys = "label", "scores", "blank", "probabilities", "unsure", "reason"
        rows = [
            {"path": name} | {key: getattr(each, key) for key in keys} | ({"evidence": written[name]} if paths else {})
            for name, each in answers.items()
        ]
        print_json({"predictions": rows, "skipped": list(map(asdict, skipped))})
    else:
        if options.csv:
            unsure = sum(each.unsure for each in answers.values())
            say(f"Wrote {options.csv}: {counted(len(answers), 'file')} labelled, {unsure:,} unsure.")
        else:
            table = [
                (name, each.label, each.reason or "", f"{each.scores[each.label]:+.2f}", _probability(each))
                for name, each in answers.items()
            ]
            print_table(["File", "Class", "Unsure", "Score", "Probability"], table, left=3)
        for name, files in written.items():
            for each in files:
                say(f"Wrote {each['picture']} and {each['map']} for {name}.")


def _probability(answer: Answer) -> str:
    return percent(answer.probabilities[answer.label]) if answer.probabilities else "n/a"


def _search(options: argparse.Namespace) -> None:
    if options.top < 1:
        raise InputError(f"--top cannot be {options.top}. Use 1 or more.")
    model, images, skipped = _inputs(options)
    answers = _ask(model, images, skipped, options.top)
    if options.json:
        matches = [{"query": name} | asdict(match) for name, each in answers.items() for match in each.matches]
        print_json({"matches": matches, "skipped": list(map(asdict, skipped))})
        return
    for name, answer in answers.items():
        doubt = f" (unsure: {answer.reason})" * answer.unsure
        say(f"{name} looks like {answer.label}{doubt}. Nearest images:")
        rows = [(match.path, match.label, f"{match.distance:.3f}") for match in answer.matches]
        print_table(["File", "Class", "Distance"], rows, left=2)
