"""diffusers' own pipelines, small and with seeded random weights. They prove wiring, never picture quality."""

import string

import diffusers
import timm
import torch
import transformers

SD15 = {"block_out_channels": (32, 32, 64, 64), "cross_attention_dim": 768}  # all 16 transformer blocks
SDXL = {
    "block_out_channels": (32, 64, 64),
    "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
    "up_block_types": ("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
    "transformer_layers_per_block": (1, 1, 2),
    "attention_head_dim": (1, 2, 2),
    "cross_attention_dim": 2048,
    "use_linear_projection": True,
    "addition_embed_type": "text_time",
    "addition_time_embed_dim": 256,
    "projection_class_embeddings_input_dim": 2816,
}
# The networks of `probes/small.py`, in diffusers' words.
HOSTS_SDXL = SDXL | {
    "block_out_channels": (320,) * 3,
    "up_block_types": ("UpBlock2D",) * 3,
    "mid_block_type": "UNetMidBlock2D",
    "layers_per_block": 1,
    "transformer_layers_per_block": (1, 2, 5),
    "attention_head_dim": 5,
}
HOSTS_KLEIN = {"num_layers": 1, "num_single_layers": 1, "num_attention_heads": 1, "joint_attention_dim": 96}

LEVELS = {"down_block_types": ("DownEncoderBlock2D",) * 4, "up_block_types": ("UpDecoderBlock2D",) * 4}
VAE = LEVELS | {"block_out_channels": (32,) * 4, "layers_per_block": 1}


def _vocabulary(*special):
    letters = [letter + end for letter in string.ascii_letters for end in ("", "</w>")]
    return {token: number for number, token in enumerate([*special, *letters])}


def _clip(kind, width):
    sizes = {"num_hidden_layers": 1, "intermediate_size": 8, "num_attention_heads": 1, "vocab_size": 128}
    tokens = {"bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
    return kind(transformers.CLIPTextConfig(hidden_size=width, projection_dim=width, **sizes, **tokens))


def stable_diffusion(unet, prediction="epsilon", text_widths=(768, 1280)):
    torch.manual_seed(0)
    is_xl = "addition_embed_type" in unet
    tokenizer = transformers.CLIPTokenizer(_vocabulary("<|startoftext|>", "<|endoftext|>"), [], model_max_length=77)
    parts = {
        "unet": diffusers.UNet2DConditionModel(**unet),
        "vae": diffusers.AutoencoderKL(**VAE, scaling_factor=0.13025 if is_xl else 0.18215),
        "scheduler": diffusers.EulerDiscreteScheduler(prediction_type=prediction, steps_offset=1),
        "tokenizer": tokenizer,
        "text_encoder": _clip(transformers.CLIPTextModel, text_widths[0]),
    }
    if is_xl:
        second = _clip(transformers.CLIPTextModelWithProjection, text_widths[1])
        return diffusers.StableDiffusionXLPipeline(**parts, tokenizer_2=tokenizer, text_encoder_2=second)
    unchecked = {"safety_checker": None, "feature_extractor": None, "requires_safety_checker": False}
    return diffusers.StableDiffusionPipeline(**parts, **unchecked)


def klein(distilled=True):
    torch.manual_seed(0)
    heads = {"num_attention_heads": 1, "num_key_value_heads": 1, "head_dim": 8}
    words = transformers.Qwen3Config(vocab_size=128, hidden_size=32, intermediate_size=8, num_hidden_layers=28, **heads)
    template = "{{ messages[0].content }}<|endoftext|>"
    return diffusers.Flux2KleinPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        vae=diffusers.AutoencoderKLFlux2(**VAE),
        text_encoder=transformers.Qwen3ForCausalLM(words),
        tokenizer=transformers.Qwen2Tokenizer(_vocabulary("<|endoftext|>"), [], chat_template=template),
        transformer=diffusers.Flux2Transformer2DModel(**HOSTS_KLEIN, guidance_embeds=False),
        is_distilled=distilled,
    )


def blip(folder):
    """A captioner whose words are letters."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    tokens = {"vocab_size": 31, "bos_token_id": 2, "sep_token_id": 3, "encoder_hidden_size": 32}
    config = transformers.BlipConfig(text_config=sizes | tokens, vision_config=sizes | {"image_size": 32})
    model = transformers.BlipForConditionalGeneration(config)
    model.text_decoder.cls.predictions.bias.data[:5] = -10  # or it might say nothing
    model.save_pretrained(folder)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
    tokenizer = transformers.BertTokenizer({word: number for number, word in enumerate(words)})
    images = transformers.BlipImageProcessor(size={"height": 32, "width": 32})
    transformers.BlipProcessor(images, tokenizer).save_pretrained(folder)
    return folder


FACE_ENCODER = {"hidden_size": 32, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1}
FACE_ENCODER |= {"image_size": 28, "patch_size": 14, "hidden_act": "gelu", "projection_dim": 8, "num_channels": 3}


def clip():
    """A whole CLIP, as OpenCLIP's is published."""
    torch.manual_seed(0)
    words = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    words |= {"vocab_size": 128, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
    return transformers.CLIPModel(
        transformers.CLIPConfig(text_config=words, vision_config=FACE_ENCODER, projection_dim=8)
    )


def save_clip(folder):
    clip().save_pretrained(folder)
    tokenizer = transformers.CLIPTokenizer(_vocabulary("<|startoftext|>", "<|endoftext|>"), [], model_max_length=77)
    images = transformers.CLIPImageProcessor(size={"shortest_edge": 28}, crop_size=28)
    transformers.CLIPProcessor(images, tokenizer).save_pretrained(folder)
    return folder


def save_grounding_dino(folder):
    torch.manual_seed(0)
    swin = {"model_type": "swin", "embed_dim": 8, "depths": [1] * 4, "num_heads": [1] * 4, "out_indices": [2, 3, 4]}
    bert = {
        "model_type": "bert",
        "hidden_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "vocab_size": 1100,
    }
    sizes = {"d_model": 64, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    config = transformers.GroundingDinoConfig(backbone_config=swin, text_config=bert, num_queries=8, **sizes)
    transformers.GroundingDinoForObjectDetection(config).save_pretrained(folder)
    words = {"[PAD]": 0, "[UNK]": 100, "[CLS]": 101, "[SEP]": 102, "[MASK]": 103, ".": 1012, "vase": 500}
    images = transformers.GroundingDinoImageProcessor(size={"shortest_edge": 128, "longest_edge": 192})
    transformers.GroundingDinoProcessor(images, transformers.BertTokenizer(words)).save_pretrained(folder)
    return folder


def save_inception(folder):
    torch.manual_seed(0)
    timm.models._hub.save_for_hf(timm.create_model("inception_v3"), folder, safe_serialization=True)
    return folder
