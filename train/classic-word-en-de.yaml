# The word-level tutorial: additive attention and a sampled softmax. Unknown words are copied by attention.
#   seq2seq-hf train classic-word-en-de --data train.en train.de --out FOLDER
source: en
target: de
corpora:
  - name: TED talks, from IWSLT
    file: ["ted/*/train*", "ted.*", "train.tags.*"]
    terms: CC BY-NC-ND 3.0, TED Conference LLC, through WIT3
    non_commercial: true
cleaning:
  max_words: 15
  max_word_difference: 0.3
minutes: 15
evaluations: 15
level: word
vocab_size: 10000 # the rest are unknown, so that the model learns to write <unk>
model:
  hidden_size: 512
  embedding_size: 100
  encoder_layers: 1
  decoder_layers: 1
  attention: additive
  start_from_encoder: true
  bidirectional: false
  residual: false
  feed_forward_ratio: 0
  tie_word_embeddings: false
  dropout: 0.2
optimizer: rmsprop
learning_rate: 0.001
warmup: 0
decay: 0
embedding_rate_factor: 1
weight_decay: 0
label_smoothing: 0
sampled_softmax: 512
batch_size: 64
num_beams: 1
augmentation: # only what copying numbers and names needs
  lower_rare_openings: 0
  drop_end_marks: 0
  misspell: 0
  lone_words: 0
