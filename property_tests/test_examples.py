import pytest

import ivtheory as iv


@pytest.mark.parametrize("example", [iv.examples.cosine_net, iv.examples.sawtooth])
@pytest.mark.parametrize("size", [10**9, 10**30])
def test_a_huge_example_is_refused(example, size):
    with pytest.raises(iv.LimitError, match="over the limit"):
        example(size)
