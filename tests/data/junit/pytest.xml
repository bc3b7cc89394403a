<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="3" failures="1" skipped="2" tests="22" time="0.222" timestamp="2026-12-29T13:40:08.417943+00:00" hostname="vm"><testcase classname="" name="tests.db" time="0.000"><error message="collection failure">/usr/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
&lt;frozen importlib._bootstrap&gt;:1204: in _gcd_import
    ???
&lt;frozen importlib._bootstrap&gt;:1176: in _find_and_load
    ???
&lt;frozen importlib._bootstrap&gt;:1147: in _find_and_load_unlocked
    ???
&lt;frozen importlib._bootstrap&gt;:690: in _load_unlocked
    ???
/ci/venv/lib/python3.11/site-packages/_pytest/assertion/rewrite.py:185: in exec_module
    exec(co, module.__dict__)
tests/db/conftest.py:1: in &lt;module&gt;
    import redis
E   ModuleNotFoundError: No module named 'redis'</error></testcase><testcase classname="" name="tests.test_broken" time="0.000"><error message="collection failure">ImportError while importing test module '/ci/shop/api/tests/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_broken.py:1: in &lt;module&gt;
    import money
E   ModuleNotFoundError: No module named 'money'</error><error message="collection failure">ImportError while importing test module '/ci/shop/api/tests/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_broken.py:1: in &lt;module&gt;
    import money
E   ModuleNotFoundError: No module named 'money'</error></testcase><testcase classname="tests.test_cart" name="test_cart.helper" time="0.001" /><testcase classname="tests.test_cart" name="test_total" time="0.001"><failure message="assert 1200 == 1250">def test_total():
&gt;       assert 1200 == 1250
E       assert 1200 == 1250

tests/test_cart.py:5: AssertionError</failure></testcase><testcase classname="tests.test_cart" name="test_total_twice" time="0.000" /><testcase classname="tests.test_cart" name="test_label[a b]" time="0.001" /><testcase classname="tests.test_cart" name="test_label[1.5]" time="0.000" /><testcase classname="tests.test_cart" name="test_label[it's]" time="0.000" /><testcase classname="tests.test_cart" name="test_label[a::b]" time="0.000" /><testcase classname="tests.test_cart" name="test_label[[x]]" time="0.001" /><testcase classname="tests.test_cart" name="test_label[gr\xf6\xdfe]" time="0.000" /><testcase classname="tests.test_cart" name="test_label[$(x)]" time="0.000" /><testcase classname="tests.test_cart" name="test_label[a\nb]" time="0.000" /><testcase classname="tests.test_cart" name="test_label[a/b]" time="0.000" /><testcase classname="tests.test_cart" name="test_label[ pad ]" time="0.000" /><testcase classname="tests.test_cart" name="test_label[\x1b[0m]" time="0.000" /><testcase classname="tests.test_cart.TestCart.TestEmpty" name="test_total" time="0.000" /><testcase classname="tests.test_cart" name="test_known" time="0.000"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="tests.test_cart" name="test_later" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/ci/shop/api/tests/test_cart.py:28: unconditional skip</skipped></testcase><testcase classname="tests.test_guide.txt" name="test_guide.txt" time="0.001" /><testcase classname="tests.v1.2.test_old" name="test_old" time="0.000" /></testsuite></testsuites>