"""Build `seq2seq_hf/poetry/tables/` from the Pingshui table, CC-CEDICT and the training poems."""
