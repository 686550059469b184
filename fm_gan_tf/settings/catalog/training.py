"""The flags of devices, budgets, optimizers and networks that several tasks share."""

from fm_gan_tf.settings.flag import Flag

FLAGS = [
    Flag(
        "generator",
        str,
        "To decipher: a table for each phase, or CipherGAN's network. To generate: lstm, or in "
        "Python a LanguageModel of your own.",
    ),
    Flag("hidden_size", int, "Width of the embedding, and of any LSTM.", at_least=1),
    Flag("dropout", float, "Dropout rate.", at_least=0, below=1),
    Flag(
        "average_decay",
        float,
        "Decay of the weights' moving average, which is the model.",
        at_least=0,
        below=1,
    ),
    Flag(
        "init_checkpoint",
        str,
        "What to start from: a checkpoint or run folder of CipherGAN's, or a generate run to "
        "fine-tune. On its own text, a GAN takes that run as its start.",
        may_change=True,
    ),
    Flag(
        "distribution_strategy",
        str,
        "How to spread training; auto goes by --tpu, TF_CONFIG and the number of devices.",
        choices=("auto", "one_device", "mirrored", "multi_worker", "tpu"),
        may_change=True,
        lasts=False,
    ),
    Flag(
        "num_gpus",
        int,
        "GPUs to use; all of them by default.",
        at_least=0,
        may_change=True,
        lasts=False,
    ),
    Flag(
        "num_cpu_replicas",
        int,
        "Train on this many logical CPU devices.",
        at_least=1,
        at_most=64,
        may_change=True,
        lasts=False,
    ),
    Flag("tpu", str, "The TPU's name; local on a TPU VM.", may_change=True, lasts=False),
    Flag("train_steps", int, "Step at which training ends.", at_least=0, may_change=True),
    Flag(
        "train_minutes",
        float,
        "End training after this long, not counting compiling.",
        above=0,
        may_change=True,
    ),
    Flag(
        "jit_compile",
        bool,
        "Compile the step with XLA: slower to start, faster to run. To generate, the default is to "
        "compile if training is long enough to gain by it.",
        may_change=True,
    ),
    Flag(
        "mixed_precision",
        bool,
        "Multiply in bfloat16. Weights and transport stay float32.",
        may_change=True,
    ),
    Flag(
        "steps_per_call",
        int,
        "Most steps in a call from the host; 1, or 50 on a TPU.",
        at_least=1,
        may_change=True,
    ),
    Flag(
        "profile_steps",
        str,
        "FIRST,LAST: the steps to trace for TensorBoard.",
        may_change=True,
        lasts=False,
    ),
    Flag("checkpoint_every", int, "Steps between checkpoints.", at_least=1, may_change=True),
    Flag("log_every", int, "Steps between logged losses.", at_least=1, may_change=True),
    Flag("eval_every", int, "Steps between evaluations.", at_least=1, may_change=True),
    Flag("batch_size", int, "Examples in a step (of each style), over all replicas.", at_least=1),
    Flag("learning_rate", float, "Adam's step size.", above=0),
    Flag("beta1", float, "Adam's decay of the mean gradient.", at_least=0, below=1),
    Flag("beta2", float, "Adam's decay of the squared gradient.", at_least=0, below=1),
    Flag("weight_decay", float, "Decoupled weight decay.", at_least=0),
    Flag("clip_norm", float, "Limit on the gradient's norm; 0 is none.", at_least=0),
    Flag(
        "critic_learning_rate",
        float,
        "The critic's step size; --learning_rate if it has none.",
        above=0,
    ),
    Flag("critic_weight_decay", float, "Weight decay of the critic.", at_least=0),
    Flag("critic_steps", int, "Critic updates for each generator update (J).", at_least=1),
    Flag("filters", int, "The CNN's filters of each width. For SeqGAN, 0 is an LSTM.", at_least=0),
    Flag("relaxation_temperature", float, "Temperature of soft words (tau).", above=0),
    Flag(
        "features",
        str,
        "What the extractor is: a sum of fixed or learned word vectors, or a CNN with this "
        "activation.",
        choices=("words", "learned_words", "gated", "relu", "tanh"),
    ),
    Flag(
        "critic",
        str,
        "To decipher: windows judges two symbols at a time, and ciphergan whole sentences. For "
        "other tasks, in Python, a Critic of your own.",
    ),
    Flag("ipot_beta", float, "IPOT's proximity penalty.", above=0),
    Flag("ipot_iterations", int, "IPOT's iterations; few give a smooth plan.", at_least=1),
    Flag("adversarial_weight", float, "Weight of the critic's loss (lambda).", at_least=0),
    Flag("debiased", bool, "Subtract from FMD half of each batch's distance from itself."),
    Flag("pretrain_steps", int, "Most steps of pretraining, which has no critic.", at_least=0),
    Flag("pretrain_learning_rate", float, "Step size of pretraining.", above=0),
    Flag(
        "architecture",
        str,
        "Chooses the networks: table or ciphergan to decipher, or autoencoder for the style model"
        " of Chen et al.",
    ),
]
