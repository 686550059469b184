"""What each curve, text and picture in TensorBoard means. The first pattern that fits counts."""

import fnmatch
import functools

_DECIPHERING = {
    "accuracy/decipher": "G's accuracy on the same held-out lines. This is the curve that should "
    "rise. It needs the answers.",
    "accuracy/encipher": "F's accuracy on the same held-out lines.",
    "distance/pairs": "The Hellinger distance between the adjacent pairs of the plaintext and of "
    "the ciphertext as the run reads it. It needs no answers, and falls as the key is found.",
    "held_out/accuracy_without_unk": "The share of right tokens, among those that are not `<unk>`.",
    "held_out/key_recovered": "The share of the held-out text's key entries that are read right.",
    "held_out/familiar_pairs": "The share of adjacent output tokens that are also adjacent in the "
    "plaintext. Gibberish can score above 90%.",
    "final/*": "This score at the end of training, on all of the held-out lines.",
    "deciphered": "The first held-out lines, with the run's reading and any known truth.",
    "key": "Each cipher symbol's reading. If the truth is known, blue is right and red is wrong.",
    "accuracy_by_position": "Where in a line the errors are.",
    "timing_phases": "How alike G's positions are. Diagonal stripes show that it found the period.",
    "loss/frequency": "The cross-entropy of G's tables with those that pair like frequencies.",
    "loss/cycle": "How far one generator is from undoing the other.",
    "cycle_gan/lr": "The generators' step size, under CipherGAN's name.",
    "cycle_gan/transforms/?_groundtruth_acc": "Held-out accuracy of the generator that writes this "
    "side. X is plaintext, and Y is ciphertext.",
    "cycle_gan/transforms/?_groundtruth_loss": "The L1 distance of that generator's output from "
    "the true tokens, averaged as CipherGAN does.",
    "cycle_gan/generator_loss_?": "The loss of the generator that writes this side. It need not "
    "fall, because the critic learns too.",
    "cycle_gan/discriminator_loss_?": "The loss of this side's critic.",
    "cycle_gan/discriminators/?_wass_penalty": "The gradient penalty of this side's critic.",
    "cycle_gan/?_reconstr_err": "The cycle loss of this side's text, translated there and back.",
    "cycle_gan/embedding_loss": "The loss that trains the embedding.",
}
_TRANSLATING = {
    "word_match": "How well the paired words' neighbours agree. It needs no answers.",
    "words": "How many of the commonest words this round has paired.",
    "precision": "The share of right translations, among the words that --dictionary_file covers.",
    "precision_500": "The share of right translations, among the 500 commonest such words.",
    "dictionary": "The commonest words, each with its translation.",
}
_GENERATING = {
    "validation/nll": "Nats for each token of the validation text. Lower is better.",
    "validation/bleu_4": "BLEU-4 of samples against the validation text: their quality.",
    "validation/self_bleu_4": "BLEU-4 of samples against one another. Lower is more diverse.",
    "validation/copied_or_nearly": "The share of samples that all but copy a training sentence.",
    "validation/mean_length": "The samples' mean number of tokens.",
    "validation/entropy": "The entropy of the model's next token. It falls with diversity.",
    "validation/collapsed": "1 if the samples have lost most of the real text's variety.",
    "samples": "Sentences drawn from the model.",
    "distance_gap": "The samples' distance from real text, less that from earlier samples.",
    "kl_from_start": "The KL divergence of the generator from the pretrained model.",
    "return": "The samples' mean reward, from their first token on.",
    "frequency_gap": "The total variation between the word frequencies of samples and real text.",
    "by_*/samples": "Sentences drawn at this point of the sweep.",
    "by_*/*": "This score along the sweep. The step is 100 times the swept setting.",
    "curves/*": "Quality against diversity, along the sweep.",
}
_TRANSFERRING = {
    "dev/accuracy": "The share of rewritten development sentences that have the new style.",
    "dev/source_bleu": "BLEU of those rewrites against their sources: how much they keep.",
    "dev/selection_score": "The mean of those two by which the best weights are chosen.",
    "dev/nll": "Nats for each token of the development text. Lower is better.",
    "dev/loss/*": "This term of the loss, on development text. The lowest sum's weights are kept.",
    "transfers/*": "Development sentences, each with its rewrite in this style.",
}
_TRANSPORT = (
    "The feature-mover's distance between real and generated text. Where a critic learns the "
    "features it need not fall, and between batches it stays well above 0."
)
_MARGINALS = "How far the plan's row and column sums are from those of a valid plan."
_EVERY_TASK = {
    "fmd": _TRANSPORT,
    "fmd/*": _TRANSPORT,
    "marginal_error": _MARGINALS,
    "marginal_error/*": _MARGINALS,
    "loss/*": "The loss of this player, or of this term of its loss, on one training batch.",
    "gradient_norm/*": "The norm of this player's gradient, before clipping.",
    "gradient_share/*": "This term's share of the gradient, by norm, among its player's terms.",
    "learning_rate/*": "This player's step size.",
}
_DESCRIPTIONS = _DECIPHERING | _TRANSLATING | _GENERATING | _TRANSFERRING | _EVERY_TASK


@functools.cache
def describe(tag: str) -> str | None:
    for pattern, description in _DESCRIPTIONS.items():
        if fnmatch.fnmatchcase(tag, pattern):
            return description
    return None
