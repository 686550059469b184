"""The original CipherGAN's hyperparameters and checkpoints."""
