"""Kernel Tuner caches, T4 results and T1 input files."""

import codecs
import gzip
import json
from pathlib import Path

import pytest

CACHE = """{
"device_name": "Made-up GPU",
"kernel_name": "blur",
"problem_size": [640, 480],
"tune_params_keys": ["tile", "mode", "fast"],
"tune_params": {"tile": [1, 2, 4], "mode": ["a,b", "c"], "fast": [true]},
"objective": "time",
"cache": {
"1,a,b,True": {"tile": 1, "mode": "a,b", "fast": true, "time": 2.5, "times": [0.1, 0.2], "GB/s": NaN},
"1,c,True": {"tile": 1, "mode": "c", "fast": true, "time": "CompilationFailedConfig"},
"2,a,b,True": {"tile": 2, "mode": "a,b", "fast": true, "time": 0.125, "timestamp": "2024-01-01 01:00:00.5+01:00"},
"2,c,True": {"tile": 2, "mode": "c", "fast": true, "time": 1e20},
"4,a,b,True": {"tile": 4, "mode": "a,b", "fast": true, "__error__": "InvalidConfig"},
"4,c,True": {"tile": 4, "mode": "c", "fast": true, "time": 0.5}}
}"""  # noqa: E501
OUTCOMES = {
    (1, "a,b"): ("ok", 2500),
    (1, "c"): ("build_failed", None),
    (2, "a,b"): ("ok", 125),
    (2, "c"): ("launch_failed", None),
    (4, "a,b"): ("launch_failed", None),
    (4, "c"): ("ok", 500),
}
BLUR = ("blur", "nx=640", "ny=480")


def write(content, name="file.json"):
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def outcomes(user):
    trials = user.json("show", *BLUR)["trials"]
    return {
        (each["config"]["tile"], each["config"]["mode"]): (each["status"], each.get("time_us"))
        for each in trials
    }


@pytest.mark.parametrize(
    "saved",
    [
        CACHE,
        gzip.compress(CACHE.encode()),
        codecs.BOM_UTF8 + CACHE.replace("\n", "\r\n").encode() + b"\r\n\r\n",
        CACHE.removesuffix("}\n}") + ",",
        CACHE.removesuffix("}\n}") + ',\n"8,c,True": {"tile": 8, "mode": "}',
    ],
    ids=["plain", "gzipped", "from Windows", "interrupted", "killed in mid-line"],
)
def test_a_cache_gives_each_entry_its_status_and_time_and_the_fastest_is_served(user, saved):
    user.run("import", write(saved))
    assert outcomes(user) == OUTCOMES
    answer = user.json("get", *BLUR, "--device", "Made-up GPU")
    assert answer["config"] == {"tile": 2, "mode": "a,b", "fast": True}
    assert (answer["source"], answer["time_us"]) == ("tuned", 125)


@pytest.mark.parametrize("form", ["kernel-tuner", "t4", "ktune"])
def test_an_export_reads_back_as_the_same_trials(user, new_user, form):
    user.run("import", write(CACHE))
    user.run("export", "--format", form, "-o", "out.json.gz")
    other = new_user()
    other.run("import", "out.json.gz", "--format", form)
    assert outcomes(other) == OUTCOMES
    assert (
        max(each.get("date_us", 0) for each in other.json("show", *BLUR)["trials"])
        == 1704067200500000
    )


def test_an_exported_cache_has_the_keys_and_the_ending_that_kernel_tuner_needs(user):
    user.run("import", write(CACHE))
    text = user.text("export", "--format", "kernel-tuner")
    exported, original = json.loads(text), json.loads(CACHE)
    assert text.endswith("}\n}") and list(exported)[-1] == "cache"
    assert sorted(exported.pop("cache")) == sorted(original.pop("cache"))
    assert {name: exported[name] for name in original} == original


def t4(*results, unit="miliseconds"):
    rows = [{"configuration": {"tile": n}, "times": {}, **each} for n, each in enumerate(results)]
    return {"schema_version": "1.0.0", "metadata": {"timeunit": unit}, "results": rows}


def correct(value, unit=""):
    measurement = {"name": "time", "value": value, "unit": unit}
    return {"invalidity": "correct", "measurements": [measurement]}


def test_t4_goes_by_invalidity_and_by_the_unit_of_each_time(user):
    failures = ["compile", "runtime", "correctness", "timeout", "constraints"]
    results = [
        correct(2),
        correct(0.5, "s"),
        {"invalidity": "correct", "times": {"runtimes": [3, 5]}},
    ]
    results += [{"invalidity": word, "correctness": 1} for word in failures]
    user.run("import", write(t4(*results)), "n=7", "--name", "k", "--device", "card")
    trials = sorted(user.json("show", "k", "n=7")["trials"], key=lambda t: t["config"]["tile"])
    assert [each.get("time_us", each["status"]) for each in trials] == [
        *(2000, 500000, 4000),
        *("build_failed", "launch_failed", "wrong", "timeout", "launch_failed"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("[1]", "this is no export of ktune's"),
        (CACHE.encode("utf-16"), "not text in UTF-8"),
        (gzip.compress(CACHE.encode())[:-20], "the gzip data is damaged or cut off"),
        ("[" * 100_000, "nests deeper than 32 levels"),
        (CACHE.replace('"time": 1e20},', '"time": 1e20}'), "line 13"),
        (CACHE.replace("0.125", "-1"), 'cache["2,a,b,True"]: a time must be above zero'),
        (CACHE.replace('"tile": 4, "mode": "c",', '"tile": 4,'), "cache[\"4,c,True\"]: key 'mode'"),
        (CACHE.replace("0.125", '"0.125"'), '"time" is a number in quotes'),
        (CACHE.replace('"blur"', "null"), "kernel_name: type must be string"),
        (CACHE.replace("blur", "reduce"), "a built-in's name"),
        (CACHE.replace("Made-up GPU", ""), "names no device; give --device LABEL"),
        (t4(correct(1)), "give --name NAME --device LABEL"),
        (t4(correct(1), correct(1, "GB/s")), 'results[1]: "GB/s" is not a unit of time'),
        (t4({"invalidity": "odd"}), 'results[0]: unknown invalidity "odd"'),
        ({"format": "ktune", "version": 2}, "upgrade ktune"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_place_and_the_good_one_beside_it_is_not_merged(
    untouched, content, message
):
    assert message in untouched.refusal("import", write(CACHE, "good.json"), write(content))
    assert untouched.json("export")["kernels"] == []


@pytest.fixture(scope="module")
def untouched(new_module_user):
    return new_module_user()


def t1(params, *conditions):
    space = {
        "TuningParameters": [{"Name": name, "Values": values} for name, values in params.items()],
        "Conditions": [{"Expression": each} for each in conditions],
    }
    return {"ConfigurationSpace": space, "KernelSpecification": {"KernelName": "k"}}


def test_t1_values_and_conditions_mean_what_they_do_in_python(untouched):
    params = {
        "a": "[2**i for i in range(0, 6) if i != 3]",
        "b": "[1, 2] + list(range(32, 96+1, 32))",
        "c": "['x, y', 'z']",
    }
    document = t1(params, "a / 4 < b and b % (a / 2) == 0", "sum(a, b) > 1")
    result = untouched.json("import", write(document))
    assert result["params"] == {"a": [1, 2, 4, 16, 32], "b": [1, 2, 32, 64, 96], "c": ["x, y", "z"]}
    pairs = [(a, b) for a in result["params"]["a"] for b in result["params"]["b"]]
    assert result["space_size"] == 2 * sum(a / 4 < b and b % (a / 2) == 0 for a, b in pairs)
    assert 'The condition "sum(a, b) > 1" is left out' in result["notes"][0]


@pytest.mark.parametrize(
    ("values", "message"),
    [("sorted([2, 1])", "write the values out"), ("range(10**12)", "over 65536 values")],
)
def test_t1_values_beyond_lists_and_ranges_are_refused(untouched, values, message):
    assert message in untouched.refusal("import", write(t1({"a": values})))


def test_a_converted_t1_file_is_a_spec_once_it_has_buffers_and_a_launch(untouched):
    document = t1({"tpb": "[4, 8, 16]"}, "tpb > 4")
    document["ConfigurationSpace"]["TuningParameters"][0]["Default"] = [16]
    untouched.run("import", write(document), "-o", "k.toml")
    assert "is there already" in untouched.refusal("import", "file.json", "-o", "k.toml")
    write("kernel void k(global int* y) { y[0] = tpb; }", "k.cl")
    rest = '[buffers]\ny = { role = "out", type = "int", size = 1 }\n'
    rest += '[[launch]]\nkernel = "k"\nargs = ["y"]\nglobal = [1]\n'
    write(Path("k.toml").read_text() + rest, "k.toml")
    assert untouched.json("get", "k.toml")["config"] == {"tpb": 16}
