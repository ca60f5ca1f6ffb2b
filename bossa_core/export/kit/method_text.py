"""The methods section's sentences on descriptors, poolings, the classifier and the software."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bossa_core.analysis.labels import format_value, machine_label
from bossa_core.analysis.own_methods import is_own
from bossa_core.analysis.selection import grouped
from bossa_core.classify.feature_map import LANDMARKS
from bossa_core.classify.registry import KERNELS
from bossa_core.encoding.registry import POOLINGS
from bossa_core.encoding.vocabulary.kmeans import learn_words
from bossa_core.experiments.parameters import CLASSIFIER_PARAMETERS
from bossa_core.export.kit.phrases import alternatives, settings, span, values_of
from bossa_core.export.kit.references import cite, cite_method
from bossa_core.export.latex import escape
from bossa_core.features.registry import DESCRIPTORS
from bossa_core.features.wavelet import RESIZE
from bossa_core.results.records import Result
from bossa_core.wording import listed

_REGISTRIES: dict[str, Mapping[str, Any]] = {"descriptor": DESCRIPTORS, "pooling": POOLINGS}
# These have sentences of their own, as a method's own parameters do not.
_WORDED = {"level", "wavelet", "descriptor", "position", "pooling", "sample", "search", "pyramid", "kernel", "channels"}
_WEIGHTS = {
    "equal": "equal",
    "learned": "learned by validation MAP",
    "greedy": "equal among the channels that a greedy search by validation MAP kept",
}


class _Used(NamedTuple):
    """A descriptor or a pooling, and the channels that had it."""

    name: str
    method: Any  # None if what ran is not what this name means here: it came from a plug-in.
    channels: list[dict[str, Any]]


def method_sentences(results: Sequence[Result]) -> Iterator[str]:
    """LaTeX sentences on every step from an image to its class, as these results took them."""
    channels = [channel for result in results for channel in _channels(result)]
    descriptors, poolings = _used("descriptor", results), _used("pooling", results)
    yield from _reduction(channels)
    versions = {name: text for result in results for name, text in result.versions.items()}
    yield f"Images were described by {_series([_descriptor(each, versions) for each in descriptors])}."
    if any(positions := values_of("position", channels)):
        yield f"Each descriptor's position was appended to it with a weight of {alternatives('position', positions)}."
    yield f"The pooling was {_series([_named('pooling', each) for each in poolings], 'or')}."
    if any(each["pooling"] == "mean" and each["descriptor"].startswith("net:") for each in channels):
        yield "With a network, Mean stands for the network's own embedding of the whole image."
    declared = {name for each in (*descriptors, *poolings) if each.method for name in each.method.parameters}
    rest = dict.fromkeys(name for each in channels for name in each if name not in {*_WORDED, *CLASSIFIER_PARAMETERS})
    if further := settings([name for name in rest if name not in declared], channels):
        yield f"The plug-ins' settings were {further}."
    yield from _vocabularies(poolings)
    if any(levels := values_of("pyramid", channels)):
        citation = cite("lazebnik2006pyramid")
        yield f"The depth of the spatial pyramid{citation} below the whole image was {alternatives('pyramid', levels)}."
    yield f"Signatures had {span(result.signature_length for result in results)} values."
    yield from _classifier([result.config for result in results])


def software_sentences(results: Sequence[Result]) -> Iterator[str]:
    """LaTeX sentences on the program, the plug-ins and the machines."""
    versions = listed((result.versions.get("bossa-lab", "") for result in results), "and")
    yield f"The experiments ran in BOSSA Lab {escape(versions)}{cite('bossalab')}."
    if plugins := [f"{name} (content hash {digest})" for each in results for name, digest in each.plugins.items()]:
        yield f"Plug-in code came from {escape(listed(plugins))}."
    machines = dict.fromkeys(escape(machine_label(result.machine)) for result in results)
    yield f"Times are processor seconds, summed over threads, on {_series([*machines])}."


def _channels(result: Result) -> list[dict[str, Any]]:
    return [result.config, *result.config["channels"]]


def _used(kind: str, results: Sequence[Result]) -> list[_Used]:
    """Each method of this kind. A plug-in may have taken a built-in name, which then earns no citation."""

    def known(result: Result, name: str) -> Any:
        is_replaced = result.plugins and not is_own(result.config)
        return None if is_replaced else _REGISTRIES[kind].get(name)

    pairs = [((each[kind], known(result, each[kind])), each) for result in results for each in _channels(result)]
    return [_Used(*key, [each for _, each in own]) for key, own in grouped(pairs, lambda pair: pair[0]).items()]


def _named(kind: str, used: _Used) -> str:
    """The method's name, citation, explanation and settings."""
    if not used.method:
        return f"{escape(format_value(kind, used.name))} (run with a plug-in)"
    explanation = used.method.help.split(". ")[0].removesuffix(".")
    if explanation.partition(" ")[0].istitle():  # Not so for a name such as BoW.
        explanation = explanation[0].lower() + explanation[1:]
    own = settings([name for name in used.method.parameters if name not in _WORDED], used.channels)
    details = "; ".join(filter(None, [escape(explanation), own]))
    is_built_in = not is_own({kind: used.name, "channels": []}, (kind,))
    return escape(used.method.label) + cite_method(used.name) * is_built_in + f" ({details})" * bool(details)


def _descriptor(used: _Used, versions: Mapping[str, str]) -> str:
    family, _, place = used.name.partition(":")
    version = escape(versions.get(used.name, ""))
    if place and family == "file":
        return f"features computed elsewhere ({escape(place)}, content hash {version})"
    if place:
        network = f"the pretrained network {escape(place.removeprefix('./'))}{cite_method(used.name)}"
        return f"{network}, frozen and with its own preprocessing" + f" ({version})" * bool(version)
    return _named("descriptor", used) + f" with {version}" * bool(version)


def _series(parts: Sequence[str], last: str = "and") -> str:
    """A list whose parts have commas of their own."""
    return parts[0] if len(parts) == 1 else f"{'; '.join(parts[:-1])}; {last} {parts[-1]}"


def _reduction(channels: Sequence[dict[str, Any]]) -> Iterator[str]:
    wavelets = values_of("wavelet", [each for each in channels if each["level"]])
    ways = ["plain resizing"] * (RESIZE in wavelets)
    if names := [name for name in wavelets if name != RESIZE]:
        ways.insert(0, f"the approximation band of the wavelet {alternatives('wavelet', names)}")
        ways[0] += cite("kourtiche2020wavelet")
    if ways:
        levels = values_of("level", channels)
        yield (
            f"Images were reduced to level {alternatives('level', levels)}, where each level halves their sides"
            f"{' and 0 is the original' * (0 in levels)}, by {listed(ways, 'or by')}."
        )


def _vocabularies(poolings: Sequence[_Used]) -> Iterator[str]:
    if not (learning := [each for each in poolings if values_of("sample", each.channels)]):
        return
    samples = values_of("sample", [channel for each in learning for channel in each.channels])
    sizes = listed((f"up to {each:g} per word" if each >= 1 else rf"{100 * each:g}\%" for each in samples), "or")
    yield f"Vocabularies were learned anew in each fold, from a sample of its training descriptors ({sizes})."
    if labels := [escape(each.method.label) for each in learning if each.method and each.method.learn is learn_words]:
        yield "They were found by $k$-means" + f" for {listed(labels)}" * (len(labels) < len(learning)) + "."
    if "shortlist" in (searches := values_of("search", [channel for each in learning for channel in each.channels])):
        where = "With the shortlist search, large" if len(searches) > 1 else "Large"
        yield f"{where} vocabularies were searched approximately, through a shortlist of words for each coarse cell."


def _classifier(configs: Sequence[dict[str, Any]]) -> Iterator[str]:
    svm = f"The classifier was a support vector machine{cite('cortes1995svm')} for each class against the rest"
    single, joined = ([each for each in configs if bool(each["channels"]) == kind] for kind in (False, True))
    kernels = [f"{_kernel(name)} for {_poolings(own)}" for name, own in grouped(single, lambda c: c["kernel"]).items()]
    if len(kernels) == 1:
        kernels = [_kernel(single[0]["kernel"])]
    yield f"{svm}, with {_series(kernels)}." if kernels else f"{svm}."
    if joined:
        parts = [channel for each in joined for channel in (each, *each["channels"])]
        distances = listed((_distance(name) for name in values_of("kernel", parts)), "or")
        weights = listed((_WEIGHTS.get(name, escape(name)) for name in values_of("weights", joined)), "or")
        yield (
            f"Where {span(1 + len(each['channels']) for each in joined)} channels were joined, the kernel was "
            rf"$\exp(-\sum_i w_i d_i / \bar d_i)$, with each channel's {distances} distance $d_i$ and its training "
            rf"mean $\bar d_i$. The weights $w_i$ were {weights}."
        )
    if "map" in (solvers := values_of("solver", configs)):
        where = "With the map solver, the" if len(solvers) > 1 else "The"
        yield f"{where} kernel was approximated by a feature map of up to {LANDMARKS:,} landmarks."


def _poolings(configs: Sequence[dict[str, Any]]) -> str:
    return escape(listed(format_value("pooling", each["pooling"]) for each in configs))


def _kernel(name: str) -> str:
    names = {"chi2": r"exponential $\chi^2$", "linear": "linear", "intersection": "histogram intersection"}
    return f"the {names.get(name) or escape(format_value('kernel', name))} kernel"


def _distance(kernel: str) -> str:
    names = {"chi2": r"$\chi^2$", "l1": "$L_1$", "hellinger": "squared Hellinger", "euclidean": "squared Euclidean"}
    return names[KERNELS[kernel].metric] if kernel in KERNELS else escape(kernel)
