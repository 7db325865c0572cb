from prometheus_client.parser import text_string_to_metric_families


def metric(server, name, **labels):
    """The sum of the samples that have these labels."""
    response = server.client().get("/metrics").raise_for_status()
    families = text_string_to_metric_families(response.text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())
