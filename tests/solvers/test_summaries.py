import arena


def test_each_answer_has_the_keys_that_saved_results_have_in_their_order():
    pipe = arena.Network([{"from": "s", "to": "t", "capacity": 1}])
    answers = {
        "name objective status gap beckmann total_time demand internal_demand sweeps": arena.wardrop("braess"),
        "name problem status lower upper epsilon steps paths pairs_without_route": arena.max_flow(pipe),
        "status violation lower upper epsilon steps": arena.feasible([[1]], [1], simplex=True),
        "name sense status lower upper exact_status optimum objective violation steps method epsilon": arena.maximize(
            [1], [[1]], [-1]
        ),
    }
    for keys, answer in answers.items():
        assert list(answer.summary) == keys.split()
