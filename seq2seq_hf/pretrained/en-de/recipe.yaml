corpora:
- name: Tatoeba, the manythings.org export
  terms: CC BY 2.0 FR, the contributors of tatoeba.org
  file: path/to/corpus-1
- weight: 0.3
  name: TED talks, from IWSLT
  terms: CC BY-NC-ND 3.0, TED Conference LLC, through WIT3
  non_commercial: true
  file: path/to/corpus-2
- weight: 0.2
  name: WMT news test sets
  terms: WMT, for research use
  non_commercial: true
  file: path/to/corpus-3
source: en
target: de
both_directions: true
reverse_weight: 0.3
seed: 2
augmentation:
  lower_rare_openings: 0.5
  misspell: 0.08
  split_source: 0.04
minutes: 48.0
evaluations: 2
checkpoint_seconds: 180.0
vocab_size: 8147
model:
  dropout: 0.1
learning_rate: 0.0018
warmup: 0.02
decay: 0.95
weight_decay: 0.1
label_smoothing: 0.1
sampled_softmax: 400
batch_tokens: 4000
half_size: true
weak_at: news, technical text, greetings, dates, idioms, rare words and long compounds;
  it guesses between du, ihr and Sie
from: path/to/en-de-start
