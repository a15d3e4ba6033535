HOSTILE = "it's \"${1 + 1}\" \\ '''; System.exit(1) // café\n"


def imitate(jenkins, script, answer):
    """The sandbox runs no Groovy, so it is told what a real controller answers."""
    if not jenkins.real:
        jenkins.sandbox.scripts[script] = answer


def test_arguments_are_data_and_the_result_is_registered(jenkins, workspace):
    script = "print args.text; [args.n + 1, args.flag]"
    imitate(jenkins, script, lambda a: {"output": a["text"], "result": [a["n"] + 1, a["flag"]]})
    workspace.env["TEXT"] = HOSTILE + "end"
    workspace.declare(f"""
        - groovy: echo
          script: "{script}"
          args: {{text: !env TEXT, n: 41, flag: no}}
          register: r
        - {{file: out, content: !template "{{{{ r.stdout }}}} {{{{ r.value }}}}"}}
    """)
    workspace.converge()
    assert workspace.read("out") == HOSTILE + "end [42, false]"


def test_a_script_that_throws_fails_though_the_console_answers_200(jenkins, workspace):
    imitate(jenkins, "throw new", {"error": "java.lang.IllegalStateException: boom"})
    workspace.declare("""
        - {groovy: bad, script: "throw new IllegalStateException('boom')", retries: 1, delay: 0}
    """)
    entry = workspace.apply()["groovy:bad"]
    assert entry["status"] == "failed"
    assert "after 2 attempts" in entry["message"]
    assert "IllegalStateException: boom" in entry["message"]


def test_a_guard_makes_the_second_run_quiet_and_a_plan_runs_only_the_guard(jenkins, workspace):
    state = {"message": None}
    imitate(jenkins, "setSystemMessage", lambda args: state.update(message=args["text"]) or "")
    imitate(jenkins, "systemMessage ==", lambda args: {"result": state["message"] == args["text"]})
    workspace.write("set.groovy", "Jenkins.get().setSystemMessage(args.text)")
    workspace.declare("""
        - groovy: message
          script_file: set.groovy
          args: {text: hello}
          unless: Jenkins.get().systemMessage == args.text
    """)
    assert workspace.plan().changed == workspace.plan().changed == ["groovy:message"]
    assert workspace.converge().changed == ["groovy:message"]
    assert workspace.apply("--detailed-exitcodes").exit_status == 0


def test_conditions_judge_a_script(jenkins, workspace):
    imitate(jenkins, "6 * 7", {"result": 42})
    workspace.declare("""
        - groovy: probe
          script: 6 * 7
          until: result.value == 42 and result.attempts == 2
          delay: 0
          changed_when: false
    """)
    entry = workspace.converge()["groovy:probe"]
    assert (entry["status"], entry["message"]) == ("unchanged", "after 2 attempts")


def test_without_administer_the_permission_is_named(jenkins, workspace):
    token = jenkins.add_login("seeder", ["Overall/Read"])
    workspace.env |= {"JENKINS_USER_ID": "seeder", "JENKINS_API_TOKEN": token}
    workspace.declare("- {groovy: x, script: '1'}")
    assert "Overall/Administer" in workspace.plan()["groovy:x"]["message"]
