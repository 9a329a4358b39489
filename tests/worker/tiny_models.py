"""Small random checkpoints of each architecture, with their real tokenizer classes."""

import io
import json
import re
import string

import sentencepiece
import torch
import transformers as tf
from tokenizers.pre_tokenizers import ByteLevel

from shroom_fixtures.demo import read_table

ARCHITECTURES = ("t5", "bart", "marian", "pegasus", "nllb")
LETTERS = ["▁", *string.ascii_letters, *string.digits, *".,?'"]
TAGS = ["eng_Latn", "fra_Latn", "deu_Latn", "fin_Latn", "spa_Latn", "ita_Latn", "swe_Latn"]
TAGS += ["rus_Cyrl", "ukr_Cyrl", "zho_Hans", "jpn_Jpan", "hin_Deva"]
LONGEST = 96
BERTS = {"masked": tf.AutoModelForMaskedLM, "reader": tf.AutoModelForQuestionAnswering}


def numbered(tokens):
    return {token: number for number, token in enumerate(tokens)}


def unigrams(*specials):
    return [(token, 0.0) for token in specials] + [(letter, -1.0) for letter in LETTERS]


def marian_tokenizer(folder):
    texts = [text for row in read_table("PG") for text in (row["src"], row["hyp"])]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts), model_writer=model, vocab_size=120, minloglevel=2
    )
    (folder / "pieces.spm").write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = [processor.id_to_piece(number) for number in range(3, 120)]
    (folder / "vocab.json").write_text(json.dumps(numbered(["</s>", "<unk>", *pieces, "<pad>"])))
    return tf.MarianTokenizer(*[str(folder / "pieces.spm")] * 2, str(folder / "vocab.json"))


def tokenizer_for(architecture, folder):
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    if architecture == "t5":
        return tf.T5Tokenizer(vocab=unigrams("<pad>", "</s>", "<unk>"), extra_ids=0)
    if architecture == "pegasus":
        vocabulary = unigrams("<pad>", "</s>", "<mask_1>", "<mask_2>", "<unk>")
        return tf.PegasusTokenizer(vocab=vocabulary, offset=2)
    if architecture == "bart":
        vocabulary = numbered([*specials, "<mask>", *sorted(ByteLevel.alphabet())])
        return tf.BartTokenizer(vocab=vocabulary, merges=[])
    if architecture == "nllb":
        return tf.NllbTokenizer(vocab=numbered([*specials, *LETTERS]), extra_special_tokens=TAGS)
    return marian_tokenizer(folder)


def word_tokenizer():
    """BERT's tokenizer, for the words of the demo's paraphrases and single characters."""
    words = {word for row in read_table("PG") for word in re.findall("[a-z]+", row["src"].lower())}
    characters = string.ascii_lowercase + string.digits + string.punctuation
    pieces = {*words, *characters, *(f"##{character}" for character in characters)}
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    return tf.BertTokenizer(vocab=numbered([*specials, *sorted(pieces)]))


def save_bert(auto_class, folder):
    tokenizer = word_tokenizer()
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = tf.BertConfig(
        vocab_size=len(tokenizer), intermediate_size=48, max_position_embeddings=LONGEST, **sizes
    )
    auto_class.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def inference_network(vocab_size, **changes):
    """A DeBERTa for natural language inference, which attends as version 3 does."""
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 48, "pooler_hidden_size": 32, "vocab_size": vocab_size}
    attention = {"relative_attention": True, "position_buckets": 16, "share_att_key": True}
    attention |= {"pos_att_type": ["p2c", "c2p"], "norm_rel_ebd": "layer_norm"}
    labels = {0: "entailment", 1: "contradiction"}
    config = tf.DebertaV2Config(
        **sizes | attention | changes, initializer_range=0.1, id2label=labels
    )
    return tf.AutoModelForSequenceClassification.from_config(config).eval()


def save_inference_model(folder):
    tokenizer = word_tokenizer()
    inference_network(len(tokenizer)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_checkpoint(architecture, folder):
    torch.manual_seed(0)
    if architecture == "nli":
        return save_inference_model(folder)
    if architecture in BERTS:
        return save_bert(BERTS[architecture], folder)
    tokenizer = tokenizer_for(architecture, folder)
    tokenizer.model_max_length = LONGEST
    start = tokenizer.eos_token_id if architecture in ("bart", "nllb") else tokenizer.pad_token_id
    ids = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    ids |= {"vocab_size": len(tokenizer), "decoder_start_token_id": start}
    if architecture == "t5":
        sizes = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 3, "num_heads": 4}
        config = tf.T5Config(**ids, **sizes, feed_forward_proj="gated-gelu", initializer_factor=1.5)
    else:
        sizes = {"d_model": 32, "max_position_embeddings": LONGEST, "init_std": 0.3}
        for side in ("encoder", "decoder"):
            sizes |= {f"{side}_layers": 3, f"{side}_attention_heads": 4, f"{side}_ffn_dim": 48}
        model_type = "m2m_100" if architecture == "nllb" else architecture
        config = tf.AutoConfig.for_model(model_type, **ids, **sizes)
    tf.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_encoder(folder):
    """An XLM-R with no weights of its own, as COMET names one."""
    tokenizer = tf.XLMRobertaTokenizer(vocab=unigrams("<s>", "<pad>", "</s>", "<unk>"))
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = tf.XLMRobertaConfig(
        vocab_size=len(tokenizer),
        intermediate_size=24,
        max_position_embeddings=64,
        initializer_range=0.3,
        **sizes,
    )
    config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return config, tokenizer
