corpora:
- name: Tatoeba
  terms: CC BY 2.0 FR, the contributors of tatoeba.org
  file: path/to/corpus-1
- weight: 0.3
  name: WMT news test sets
  terms: WMT, for research use
  non_commercial: true
  file: path/to/corpus-2
source: en
target: zh
both_directions: true
reverse_weight: 0.3
augmentation:
  misspell: 0.05
  split_source: 0.08
  split_target: 0.12
epochs: 11.0
evaluations: 6
vocab_size: 7178
model:
  dropout: 0.2
learning_rate: 0.003
decay: 0.9
weight_decay: 0.1
label_smoothing: 0.1
sampled_softmax: 256
batch_tokens: 3000
half_size: true
weak_at: news, technical text, greetings, dates, idioms, rare words and names, which
  it copies in Latin letters
from: en-zh-start
