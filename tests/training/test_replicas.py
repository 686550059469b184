import numpy as np
import pytest

TABLE = "--task=decipher --vocab_size=10 --feature_size=4 --critic_learning_rate=1e-9"
TEXT = "--task=generate --dataset=demo --num_samples=2"
GAN = f"{TEXT} --pretrain_steps=0 --critic_learning_rate=1e-9"


@pytest.mark.parametrize(
    "command",
    [
        f"{TABLE} --method=fm_gan",
        f"{TABLE} --method=ciphergan --pool_size=8",
        f"{TEXT} --method=mle",
        f"{GAN} --method=fm_gan --filters=2",
    ],
)
def test_two_replicas_find_the_gradients_of_one(cli, weights_of, command):
    """After one step, Adam's first moment is a fixed share of the gradient."""
    for replicas in (1, 2):
        flags = f"--num_cpu_replicas={replicas} --output_dir=on{replicas} --nojit_compile"
        cli(command, flags, "--train_steps=1 --batch_size=8 --hidden_size=8")
    one, two = weights_of("on1"), weights_of("on2")
    moments = [name for name in one if name.startswith("adam:") and name.endswith(":m")]
    assert max(np.abs(one[name]).max() for name in moments) > 1e-3
    for name in moments:
        np.testing.assert_allclose(two[name], one[name], atol=1e-6, err_msg=name)
