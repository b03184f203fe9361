import pytest

from kube_hetzner.k3s.versions import check_step


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        ("v1.36.9+k3s1", "v1.36.10+k3s1", None),
        ("v1.36.4+k3s1", "v1.36.4+k3s2", None),
        ("v1.36.4+k3s1", "v1.37.0-rc1+k3s1", None),
        ("v1.37.0-rc2+k3s1", "v1.37.0+k3s1", None),
        ("v1.37.0+k3s1", "v1.37.0-rc2+k3s1", "cannot go back"),
        ("v1.36.10+k3s1", "v1.36.9+k3s1", "cannot go back"),
        ("v1.35.9+k3s1", "v1.37.0+k3s1", "go to a v1.36 first"),
    ],
)
def test_which_version_may_follow_which(old, new, refusal):
    assert [refusal in problem.message for problem in check_step(old, new)] == [True] * bool(refusal)
