corpora:
- name: Tatoeba, the manythings.org export
  terms: CC BY 2.0 FR, the contributors of tatoeba.org
  file: path/to/corpus-1
- weight: 0.5
  name: WMT news test sets
  terms: WMT, for research use
  non_commercial: true
  file: path/to/corpus-2
source: en
target: fr
both_directions: true
reverse_weight: 0.3
augmentation:
  lower_rare_openings: 0.5
  misspell: 0.08
  split_source: 0.04
minutes: 88.0
evaluations: 6
checkpoint_seconds: 180.0
vocab_size: 8000
model:
  dropout: 0.14
  hidden_size: 224
  encoder_layers: 4
  decoder_layers: 1
learning_rate: 0.0035
warmup: 0.015
decay: 0.85
weight_decay: 0.1
label_smoothing: 0.1
sampled_softmax: 400
batch_tokens: 4000
half_size: true
weak_at: news, technical text, greetings, dates, idioms and rare words; it guesses
  between tu and vous
