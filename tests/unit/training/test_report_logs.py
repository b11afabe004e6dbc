"""What the report reads from a stage's log."""

from fairseq_xlm_mnzh.training.report.logs import read_log

LOG = """2026-01-01 10:00:00 | INFO | train_inner | epoch 001: loss=5, num_updates=50
2026-01-01 10:02:00 | WARNING | fairseq_xlm_mnzh | mn-zh has collapsed: 90% are copies
error: an earlier failure
2026-01-02 09:00:00 | INFO | valid | epoch 002 | loss 4 | num_updates 100
2026-01-02 09:00:30 | INFO | train_inner | epoch 002: loss=3, num_updates=150
RuntimeError: the card fell off the bus
fairseq-train ended with status 1
"""


def test_warnings_the_last_error_and_the_time_of_training_are_kept(tmp_path):
    (tmp_path / "train.log").write_text(LOG)
    log = read_log(tmp_path / "train.log")
    assert log.warnings == ["At update 50: mn-zh has collapsed: 90% are copies"]
    assert log.errors == ["RuntimeError: the card fell off the bus", "fairseq-train ended with status 1"]
    assert (log.updates, log.time.total_seconds()) == (150, 150)
