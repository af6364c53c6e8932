# The shipped English-French model.
#   seq2seq-hf train en-fr --data TATOEBA NEWS --dev DEV --out FOLDER
# docs/training.md says where each corpus is published.
source: en
target: fr
both_directions: true
reverse_weight: 0.3
corpora:
  - name: Tatoeba, the manythings.org export
    file: ["tatoeba/*/train*", "tatoeba*", "*-eng.zip"]
    terms: CC BY 2.0 FR, the contributors of tatoeba.org
  - name: WMT news test sets
    file: ["news/*/train*", "news.*", "newstest*"]
    terms: WMT, for research use
    non_commercial: true
    weight: 0.5 # long sentences, names and numbers, without crowding out everyday speech
weak_at: news, technical text, greetings, dates, idioms and rare words; it guesses between tu and vous
minutes: 88
evaluations: 6
vocab_size: 8000
model:
  hidden_size: 224 # any wider would slow down translation too much
  encoder_layers: 4
  decoder_layers: 1
  dropout: 0.14
augmentation:
  lower_rare_openings: 0.5
  misspell: 0.08
  split_source: 0.04
batch_tokens: 4000
learning_rate: 0.0035
warmup: 0.015
decay: 0.85
weight_decay: 0.1
sampled_softmax: 400
half_size: true
