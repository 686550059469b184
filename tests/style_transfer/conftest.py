import pytest

from fm_gan_tf.main import main


@pytest.fixture(scope="session")
def trained(tmp_path_factory, small_judge):
    folder = tmp_path_factory.mktemp("transfer") / "run"
    shorter = "--train_steps=160 --ramp_steps=60 --eval_every=160 --filters=4"
    assert (
        main(
            [
                "--flagfile=style_transfer_demo",
                f"--output_dir={folder}",
                *f"{shorter} {small_judge}".split(),
            ]
        )
        == 0
    )
    return folder
