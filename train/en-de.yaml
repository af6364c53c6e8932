# The shipped English-German model: en-de-start, trained further, mostly into German.
#   seq2seq-hf train en-de --from en-de-start --data TATOEBA TED.en TED.de NEWS --dev DEV --out FOLDER
# docs/training.md says where each corpus is published.
source: en
target: de
both_directions: true
reverse_weight: 0.3
corpora:
  - name: Tatoeba, the manythings.org export
    file: ["tatoeba/*/train*", "tatoeba*", "*-eng.zip"]
    terms: CC BY 2.0 FR, the contributors of tatoeba.org
  - name: TED talks, from IWSLT
    file: ["ted/*/train*", "ted.*", "train.tags.*"]
    terms: CC BY-NC-ND 3.0, TED Conference LLC, through WIT3
    non_commercial: true
    weight: 0.3
  - name: WMT news test sets
    file: ["news/*/train*", "news.*", "newstest*"]
    terms: WMT, for research use
    non_commercial: true
    weight: 0.2 # long sentences, names and numbers, without crowding out everyday speech
weak_at: news, technical text, greetings, dates, idioms, rare words and long compounds; it guesses between du, ihr and Sie
seed: 2 # other batches than the first stage had
minutes: 48
evaluations: 2
model:
  dropout: 0.1
augmentation:
  lone_words: 0.03
  lower_rare_openings: 0.5
  misspell: 0.08
  split_source: 0.04
batch_tokens: 4000
learning_rate: 0.0018
warmup: 0.02
decay: 0.95
weight_decay: 0.1
sampled_softmax: 400
# A further stage of training, so without the defaults that limit forgetting.
replay: 0
max_general_loss: 100
embedding_rate_factor: 3
half_size: true
