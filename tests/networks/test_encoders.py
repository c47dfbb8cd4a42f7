import json

import numpy as np
import pytest
import timm
import torch
import transformers as tf
from safetensors.torch import save_file

from scenemate.models.errors import InputError
from scenemate.models.imaging.box import Box
from scenemate.models.networks import Networks
from scenemate.models.networks.backbones import CLIP
from scenemate.models.vision import open_encoder
from scenemate.models.vision.embedding.descriptors import Sighting, embed
from scenemate.models.vision.embedding.encoder import PAPER_BAND, Band, save_band
from support.photos import backdrop

SMALL = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = SMALL | {"image_size": 32, "patch_size": 8}
BOTH = {"vision_config": VISION, "text_config": SMALL | {"vocab_size": 9}}
MODELS = {
    "classifier": (
        lambda: tf.ViTForImageClassification(tf.ViTConfig(**VISION)),
        lambda model, x: model.vit(x).last_hidden_state[:, 0],
    ),
    "clip": (
        lambda: tf.CLIPModel(tf.CLIPConfig(**BOTH)),
        lambda model, x: model.visual_projection(model.vision_model(x).pooler_output),
    ),
    "clip vision": (
        lambda: tf.CLIPVisionModelWithProjection(tf.CLIPVisionConfig(**VISION)),
        lambda model, x: model(x).image_embeds,
    ),
    "siglip": (lambda: tf.SiglipModel(tf.SiglipConfig(**BOTH)), lambda model, x: model.vision_model(x).pooler_output),
    "resnet": (
        lambda: tf.ResNetModel(tf.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1])),
        lambda model, x: model(x).pooler_output.flatten(1),
    ),
}


def agreement(path, side, statistics, reference):
    """The least cosine between our vectors and `reference`'s, for two pictures."""
    images = np.stack([np.rint(backdrop(side, side, seed) ** seed * 255).astype(np.uint8) for seed in (1, 2)])
    ours = embed([Sighting(one, Box(0, 0, side, side)) for one in images], open_encoder(path), Networks())
    pixels = (torch.tensor(images) / 255 - torch.tensor(statistics[0])) / torch.tensor(statistics[1])
    with torch.no_grad():
        return torch.cosine_similarity(ours, reference(pixels.permute(0, 3, 1, 2))).min()


def saved(model, folder):
    model.save_pretrained(folder)
    settings = {"size": {"height": 32, "width": 32}, "image_mean": CLIP[0], "image_std": CLIP[1]}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return folder


@pytest.mark.parametrize("kind", MODELS)
def test_a_transformers_folder_gives_that_models_own_vector(tmp_path, kind):
    torch.manual_seed(0)
    model = MODELS[kind][0]().eval()
    assert agreement(saved(model, tmp_path), 32, CLIP, lambda x: MODELS[kind][1](model, x)) > 0.999


def test_a_timm_folder_gives_that_models_own_vector(tmp_path):
    torch.manual_seed(0)
    model = timm.create_model("test_vit").eval()
    timm.models.save_for_hf(model, tmp_path, safe_serialization=True)
    settings = model.pretrained_cfg
    side, statistics = settings["input_size"][-1], (settings["mean"], settings["std"])
    assert agreement(tmp_path, side, statistics, lambda x: model.forward_head(model.forward_features(x), True)) > 0.999


@pytest.mark.parametrize(("grid", "stride", "side"), [(16, 14, 224), (24, 12, 290)])
def test_the_papers_encoder_equals_transformers_clip_with_its_stride_and_last_layer(tmp_path, grid, stride, side):
    torch.manual_seed(0)
    settings = SMALL | {"intermediate_size": 128, "num_attention_heads": 16, "hidden_act": "gelu", "patch_size": 14}
    config = tf.CLIPVisionConfig(**settings, image_size=14 * grid, projection_dim=24, initializer_factor=3.0)
    clip, last = tf.CLIPVisionModelWithProjection(config).eval(), torch.nn.Linear(24, 8)
    vision = clip.vision_model
    embeddings, layer = vision.embeddings, vision.encoder.layers[0]
    embeddings.patch_embedding.stride, embeddings.image_size, attention = (stride, stride), side, layer.self_attn
    weights = {
        "conv1.weight": embeddings.patch_embedding.weight,
        "class_embedding": embeddings.class_embedding,
        "positional_embedding": embeddings.position_embedding.weight,
        "proj": clip.visual_projection.weight.T,
    }
    parts = {"ln_1": layer.layer_norm1, "ln_2": layer.layer_norm2, "attn.out_proj": attention.out_proj}
    parts |= {"mlp.c_fc": layer.mlp.fc1, "mlp.c_proj": layer.mlp.fc2}
    parts = {f"transformer.resblocks.0.{name}": part for name, part in parts.items()}
    for kind in ("weight", "bias"):
        for name, part in (parts | {"ln_pre": vision.pre_layrnorm, "ln_post": vision.post_layernorm}).items():
            weights[f"{name}.{kind}"] = getattr(part, kind)
        joined = [getattr(getattr(attention, f"{letter}_proj"), kind) for letter in "qkv"]
        weights[f"transformer.resblocks.0.attn.in_proj_{kind}"] = torch.cat(joined)
    weights = {f"backbone.{name}": value for name, value in weights.items()}
    weights |= {"fc1.weight": last.weight, "fc1.bias": last.bias, "fc2.weight": torch.zeros(5, 8)}
    file = tmp_path / "stage13.safetensors"
    save_file({f"module.{name}": value.detach().contiguous() for name, value in weights.items()}, file)
    assert agreement(file, side, CLIP, lambda x: last(clip(x).image_embeds)) > 0.999
    assert open_encoder(file).band == PAPER_BAND


def test_a_band_belongs_to_the_weights_that_it_was_fitted_on(tmp_path):
    folder = saved(MODELS["resnet"][0](), tmp_path)
    save_band(open_encoder(folder), Band(0.5, 0.9, 0.1))
    assert open_encoder(folder).band == Band(0.5, 0.9, 0.1)
    with pytest.raises(InputError, match="scenemate calibrate"):
        _ = open_encoder(saved(MODELS["resnet"][0](), tmp_path)).band


def test_what_is_no_encoder_is_refused(tmp_path):
    torch.save({}, tmp_path / "pytorch_model.bin")
    for path in (tmp_path, tmp_path / "pytorch_model.bin"):
        with pytest.raises(InputError, match="never loaded"):
            open_encoder(path)
    save_file({"weight": torch.zeros(1)}, tmp_path / "lora.safetensors")
    text = saved(tf.BertModel(tf.BertConfig(**SMALL, vocab_size=9)), tmp_path / "text")
    for path, message in ((tmp_path / "lora.safetensors", r"no backbone\.conv1"), (text, "takes text")):
        with pytest.raises(InputError, match=message):
            Networks().backbone(path)
