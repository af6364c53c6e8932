source: en
target: fr
both_directions: true
steps: 200
vocab_size: 200
model:
  dropout: 0
  hidden_size: 16
  encoder_layers: 1
  decoder_layers: 1
learning_rate: 0.02
weight_decay: 0.05
label_smoothing: 0.1
sampled_softmax: 256
batch_tokens: 250
corpora:
- {}
