# The character-level tutorial: one LSTM on each side, no attention.
#   seq2seq-hf train classic-char-en-fr --data fra-eng.zip --out FOLDER
source: en
target: fr
cleaning:
  keep_shortest: 70000
dev_size: 0.2
minutes: 15
level: character
model:
  hidden_size: 256
  embedding_size: 128 # in the place of one-hot rows, which are about as wide
  encoder_layers: 1
  decoder_layers: 1
  attention: none
  start_from_encoder: true
  bidirectional: false
  residual: false
  feed_forward_ratio: 0
  tie_word_embeddings: false
  dropout: 0
optimizer: rmsprop
learning_rate: 0.001
warmup: 0
decay: 0
embedding_rate_factor: 1
weight_decay: 0
label_smoothing: 0
sampled_softmax: 0
batch_size: 64
keep_best: true
num_beams: 1
augmentation: # only what copying numbers and names needs
  lower_rare_openings: 0
  drop_end_marks: 0
  misspell: 0
  lone_words: 0
