# Dependencies come from the Python environment on PATH; install requirements.txt into it.

py_library(
    name = "library",
    srcs = glob(["fm_gan_tf/**/*.py"]),
    data = glob([
        "flags/*.cfg",
        "fm_gan_tf/py.typed",
        "fm_gan_tf/data/brown_w200/*",
        "fm_gan_tf/solver/english/*",
    ]),
    imports = ["."],
    visibility = ["//visibility:public"],
)

py_binary(
    name = "main",
    srcs = ["fm_gan_tf/main.py"],
    deps = [":library"],
)

[
    py_test(
        name = path.removesuffix(".py").replace("/", "_"),
        size = "large",
        srcs = [
            path,
            "tests/run_pytest.py",
        ] + glob(["tests/**/conftest.py"]),
        args = [path],
        data = glob([
            "docs/*.md",
            "examples/*",
            "run_scripts/*.sh",
            "tests/fixtures/**",
        ]) + [
            "README.md",
            "pyproject.toml",
        ],
        legacy_create_init = False,
        main = "tests/run_pytest.py",
        deps = [":library"],
    )
    for path in glob(["tests/**/test_*.py"])
]
