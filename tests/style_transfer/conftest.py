import pytest

from fm_gan_tf.main import main


@pytest.fixture(scope="session")
def trained(tmp_path_factory, small_judge):
    """The default recipe on the demo grammar. Only test_task.py uses it, so it is trained once."""
    folder = tmp_path_factory.mktemp("transfer") / "run"
    shorter = "--train_steps=160 --ramp_steps=60 --eval_every=160 --filters=4"
    flags = f"--flagfile=style_transfer_demo {shorter} {small_judge}".split()
    assert main([*flags, f"--output_dir={folder}"]) == 0
    return folder
