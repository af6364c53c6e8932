# JoeyNMT's LSTM with attention, as beside_joeynmt.py runs it. docs/benchmarks.md lists the other settings tried.
name: peer
joeynmt_version: 2.3.0
model_dir: model
use_cuda: false
random_seed: 42
data:
  dataset_type: plain
  train: train
  dev: dev
  src: &side
    lang: en
    level: bpe
    max_length: 100
    lowercase: false
    normalize: false
    voc_file: joint.vocab
    tokenizer_type: sentencepiece
    tokenizer_cfg: { model_file: bpe.model }
  trg: { <<: *side, lang: fr }
  special_symbols:
    { unk_token: <unk>, unk_id: 0, pad_token: <pad>, pad_id: 1, bos_token: <s>, bos_id: 2, eos_token: </s>, eos_id: 3 }
model:
  initializer: xavier_uniform
  embed_initializer: normal
  embed_init_weight: 0.1
  bias_initializer: zeros
  lstm_forget_gate: 1.0
  tied_embeddings: true
  tied_softmax: false
  encoder: &stack
    type: recurrent
    rnn_type: lstm
    num_layers: 1
    hidden_size: 256
    embeddings: { embedding_dim: 256, scale: false }
    dropout: 0.0
    bidirectional: true
  decoder: { <<: *stack, bidirectional: false, attention: luong, input_feeding: true, init_hidden: bridge, hidden_dropout: 0.0 }
training:
  optimizer: adam
  adam_betas: [0.9, 0.98]
  scheduling: warmupinversesquareroot
  learning_rate: 0.004
  learning_rate_peak: 0.004
  learning_rate_warmup: 200
  learning_rate_min: 0.000001
  batch_type: sentence
  batch_size: 32
  normalization: tokens
  label_smoothing: 0.1
  clip_grad_norm: 1.0
  epochs: 100
  shuffle: true
  logging_freq: 10
  validation_freq: 300
  early_stopping_metric: bleu
  print_valid_sents: [0]
  keep_best_ckpts: 1
testing:
  batch_type: sentence
  batch_size: 128
  max_output_length: 70
  eval_metrics: [bleu]
