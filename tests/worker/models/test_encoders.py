import copy

import pytest
import torch

from shroom_worker.models.encoders import RelativeAttention, quicken
from tests.worker.tiny_models import inference_network

pytestmark = pytest.mark.model


def padded_batch(longest):
    mask = torch.arange(longest) < torch.tensor([[longest], [longest // 2], [2]])
    return {"input_ids": torch.randint(1, 50, mask.shape) * mask, "attention_mask": mask.long()}


@pytest.mark.parametrize("first_token_only", [False, True])
@pytest.mark.parametrize("longest", [4, 16, 17, 300])
@pytest.mark.parametrize(
    ("changes", "is_replaced"),
    [
        ({}, True),
        ({"position_buckets": -1}, True),
        ({"share_att_key": False}, False),
        ({"pos_att_type": ["c2p"]}, False),
    ],
)
@torch.inference_mode()
def test_a_quickened_network_gives_the_same_vectors(
    changes, is_replaced, longest, first_token_only
):
    torch.manual_seed(0)
    plain, inputs = inference_network(50, **changes), padded_batch(longest)
    quick = copy.deepcopy(plain)
    quicken(quick, first_token_only=first_token_only)
    assert any(isinstance(each, RelativeAttention) for each in quick.modules()) == is_replaced

    expected, found = (each(**inputs, output_hidden_states=True) for each in (plain, quick))
    torch.testing.assert_close(found.logits, expected.logits, atol=1e-5, rtol=0)
    tokens, layer = inputs["attention_mask"].bool(), -2 if first_token_only else -1
    vectors = [each.hidden_states[layer][tokens] for each in (found, expected)]
    torch.testing.assert_close(*vectors, atol=1e-4, rtol=0)
