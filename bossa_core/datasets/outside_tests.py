"""A dataset to train on and another to test on: the parts that are used, their common classes, and both as one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from bossa_core.datasets.copies.search import near_copies
from bossa_core.datasets.dataset import Caution, Dataset, GreyScale, Image, Part, Skipped
from bossa_core.datasets.grouping import number_groups
from bossa_core.datasets.spec import DatasetSpec
from bossa_core.errors import InputError
from bossa_core.wording import counted, some_of

_OF_TRAINING = " (training)"  # Ends a training file's name, since both datasets may have a file of that name.


def load_for_testing(dataset: DatasetSpec, test: DatasetSpec | None, load: Callable[[DatasetSpec], Dataset]) -> Dataset:
    """The dataset or, with a `test` dataset, both as one whose split trains on the one and tests on the other."""
    if test is None:
        return load(dataset)
    training, trained_on = training_part(load(dataset))
    testing, tested_on = tested_part(load(test))
    notes = [Caution(f"Training uses {trained_on} ({training.name}), and testing {tested_on} ({testing.name})")]
    if dataset.group not in ("auto", "none") and test.group == "auto":
        notes.append(Caution("The chosen group applies to the training dataset. The test dataset has its own groups"))
    testing = with_scales(with_classes(testing, training.classes), training.scales)
    return _joined(training, testing, notes, near=dataset.near_copies)


def training_part(dataset: Dataset, all_images: bool = False) -> tuple[Dataset, str]:
    """The images that a model may learn from, and which those are in words. A given split's test part is left out."""
    part, words = _part(dataset, ("train", "val"), all_images)
    if missing := sorted({*dataset.classes} - {*part.classes}):
        raise InputError(
            f"The given split has no training image of the class {missing[0]!r}. "
            "Leave that class out, or train a model on all images."
        )
    return part, words


def tested_part(dataset: Dataset, all_images: bool = False) -> tuple[Dataset, str]:
    """The images to test on, and which those are in words. Of a given split, that is its test part."""
    return _part(dataset, ("test",), all_images)


def _part(dataset: Dataset, parts: Sequence[Part], all_images: bool) -> tuple[Dataset, str]:
    if not dataset.splits:
        return dataset, "the whole dataset"
    if all_images:
        return dataset, f"the whole dataset, including any {'training' if 'test' in parts else 'test'} part"
    split = dataset.splits[0]
    which = "test part" if "test" in parts else "training and validation parts" if "val" in split else "training part"
    whose = "the given split" if len(dataset.splits) == 1 else f"the first of {len(dataset.splits)} given splits"
    return dataset.subset([index for index, part in enumerate(split) if part in parts]), f"the {which} of {whose}"


def with_classes(test: Dataset, classes: Sequence[str]) -> Dataset:
    """The test images of these classes, under their names. Its cautions name each class that has no counterpart.

    Names match if they are equal, or else if letter case and outer spaces are all that tells them apart.
    """
    matched: dict[str, str] = {}
    for name in test.classes:
        alike = {name} & {*classes} or {each for each in classes if each.strip().casefold() == name.strip().casefold()}
        matched |= {name: alike.pop()} if len(alike) == 1 else {}
    if not matched:
        raise InputError(
            f"{test.name} has none of the training classes. Classes are matched by name: it has "
            f"{some_of(test.classes)}, and training has {some_of(classes)}."
        )
    kept = test.subset([index for index, image in enumerate(test.images) if image.label in matched])
    left_out = counted(len(set(test.items)) - len(set(kept.items)), "item")
    differences = {
        f"Test classes that training lacks are left out, with {left_out}": sorted({*test.classes} - {*matched}),
        "Training classes that are not tested can still be given as answers": sorted({*classes} - {*matched.values()}),
        "Classes matched despite their spelling": [f"{own} = {name}" for own, name in matched.items() if own != name],
    }
    cautions = [Caution(f"{fact}: {', '.join(names)}") for fact, names in differences.items() if names]
    cautions += [replace(each, fact=f"In the test dataset: {each.fact}") for each in _about_files(test)]
    images = tuple(replace(image, label=matched[image.label]) for image in kept.images)
    return replace(kept, images=images, cautions=tuple(cautions))


def with_scales(test: Dataset, scales: Sequence[GreyScale]) -> Dataset:
    """The test dataset with its deep images on the training images' grey scales, and a caution if its own differ."""
    of_kind, cautions = {scale.kind: scale for scale in scales}, []
    for own in sorted({*test.scales} - {*scales}):
        used = of_kind.get(own.kind)
        how = f"on the training scale, {used.black:g} to {used.white:g}" if used else "each by its own values"
        cautions.append(Caution(f"The {own.kind} test images are read {how}. Theirs is {own.black:g} to {own.white:g}"))
    images = tuple(
        replace(image, scales=tuple(of_kind[own.kind] for own in image.scales or () if own.kind in of_kind))
        for image in test.images
    )
    return replace(test, images=images, cautions=(*test.cautions, *cautions))


def middle_images(images: Sequence[Image]) -> list[int]:
    """The position of the image that each file is compared by, which for a video is its middle key frame."""
    of_file = defaultdict(list)
    for index, image in enumerate(images):
        of_file[image.name].append(index)
    return [own[len(own) // 2] for own in of_file.values()]


def _about_files(dataset: Dataset) -> list[Caution]:
    return [caution for caution in dataset.cautions if caution.scope == "files"]


def _joined(training: Dataset, test: Dataset, notes: list[Caution], *, near: bool) -> Dataset:
    """Both datasets as one. A copy across them joins its twin's group, so that it is a leak like any other."""
    images = (*(replace(image, name=image.name + _OF_TRAINING, cells=None) for image in training.images), *test.images)
    twins: list[list[Hashable]] = [[image.file_digest] for image in images]
    files, name = middle_images(images), f"{training.name}, tested on {test.name}"
    for number, same in enumerate(near_copies([images[index] for index in files], name) if near else ()):
        if files[min(same)] < len(training.images) <= files[max(same)]:
            for file in same:
                twins[files[file]].append(number)

    def across(first: Sequence[int], second: Sequence[int]) -> tuple[int, ...]:
        own = [*(("training", number) for number in first), *(("test", number) for number in second)]
        return tuple(number_groups([[group, *links] for group, links in zip(own, twins, strict=True)]))

    # Two hospitals may both number their patients from 1, so equal ids are no proof of a leak.
    patients = [{each.patients.get(image.name) for image in each.images} - {None} for each in (training, test)]
    if shared := patients[0] & patients[1]:
        fact = f"The datasets share {counted(len(shared), 'patient id')}. Unless by chance, that flatters the scores"
        notes = [*notes, Caution(fact, undermines=True)]
    split: list[Part] = ["train" if index < len(training.images) else "test" for index in range(len(images))]
    return Dataset(
        name=name,
        images=images,
        groups=across(training.groups, test.groups),
        own_groups=across(training.own_groups, test.own_groups),
        copy_groups=across(training.copy_groups, test.copy_groups),
        grouping=test.grouping,
        columns=test.columns,
        splits=(tuple(split),),
        credit=" ".join(dict.fromkeys(filter(None, (training.credit, test.credit)))),
        skipped=(*(Skipped(file.path + _OF_TRAINING, file.reason) for file in training.skipped), *test.skipped),
        cautions=(*notes, *test.cautions, *_about_files(training)),
        patients={file + _OF_TRAINING: digest for file, digest in training.patients.items()} | dict(test.patients),
    )
