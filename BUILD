# Dependencies come from the Python environment on PATH; install requirements.txt into it.

py_library(
    name = "library",
    srcs = glob(["fm_gan_tf/**/*.py"]),
    data = glob([
        "flags/*.cfg",
        "fm_gan_tf/data/brown_w200/*",
    ]),
    imports = ["."],
    visibility = ["//visibility:public"],
)

py_binary(
    name = "main",
    srcs = ["fm_gan_tf/main.py"],
    deps = [":library"],
)
