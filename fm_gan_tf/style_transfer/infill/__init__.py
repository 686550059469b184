"""The rewriter that is built on a pretrained model: --method=infill."""
