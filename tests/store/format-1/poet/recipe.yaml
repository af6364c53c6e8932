task: poem
steps: 100
evaluations: 1
vocab_size: 6500
model:
  dropout: 0.0
  hidden_size: 16
  decoder_layers: 1
learning_rate: 0.02
weight_decay: 0.01
label_smoothing: 0.0
sampled_softmax: 512
batch_tokens: 250
half_size: true
corpora:
- {}
