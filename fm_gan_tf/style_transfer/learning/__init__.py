"""The pieces that recipes are made of: batches, losses, critics and schedules."""
