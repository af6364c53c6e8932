task: poem
corpora:
- name: Tang poems
  terms: Public domain; the chinese-poetry project's edition, MIT
- name: Song poems
  terms: Public domain; the chinese-poetry project's edition, MIT
cleaning:
  max_poem_characters: 120
epochs: 1.6
evaluations: 10
vocab_size: 6500
model:
  dropout: 0
  hidden_size: 320
  decoder_layers: 2
learning_rate: 0.003
warmup: 0.015
weight_decay: 0.03
label_smoothing: 0.0
sampled_softmax: 512
batch_tokens: 2500
half_size: true
license: apache-2.0
weak_at: modern topics, and keeping to one thought through a whole poem
