# The shipped English-Chinese model: en-zh-start, trained further with more noise.
#   seq2seq-hf train en-zh --from en-zh-start --data TATOEBA NEWS --dev DEV --out FOLDER
# docs/training.md says where each corpus is published.
source: en
target: zh
both_directions: true
reverse_weight: 0.3
corpora:
  - name: Tatoeba
    file: ["tatoeba/*/train*", "tatoeba*", "*-eng.zip"]
    terms: CC BY 2.0 FR, the contributors of tatoeba.org
  - name: WMT news test sets
    file: ["news/*/train*", "news.*", "newstest*"]
    terms: WMT, for research use
    non_commercial: true
    weight: 0.3
weak_at: news, technical text, greetings, dates, idioms, rare words and names, which it copies in Latin letters
epochs: 11
evaluations: 6
model:
  dropout: 0.2
augmentation:
  lone_words: 0.03
  misspell: 0.05
  split_source: 0.08
  split_target: 0.12
batch_tokens: 3000
learning_rate: 0.003
decay: 0.9
weight_decay: 0.1
# A further stage of training, so without the defaults that limit forgetting.
replay: 0
max_general_loss: 100
embedding_rate_factor: 3
half_size: true
