# The first of two stages of the shipped English-Chinese model. Its corpus is small, so it builds on en-fr.
#   seq2seq-hf train en-zh-start --data TATOEBA NEWS --dev DEV --out en-zh-start
# docs/training.md says where each corpus is published.
source: en
target: zh
both_directions: true
from: en-fr
new_vocabulary: true # French subwords would only take room
corpora:
  - name: Tatoeba
    file: ["tatoeba/*/train*", "tatoeba*", "*-eng.zip"]
    terms: CC BY 2.0 FR, the contributors of tatoeba.org
  - name: WMT news test sets
    file: ["news/*/train*", "news.*", "newstest*"]
    terms: WMT, for research use
    non_commercial: true
    weight: 0.4
epochs: 12
evaluations: 8
vocab_size: 9000
model:
  dropout: 0.15
augmentation:
  misspell: 0.05
batch_tokens: 2000
learning_rate: 0.003
weight_decay: 0.1
