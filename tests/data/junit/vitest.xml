<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="14" failures="3" errors="0" time="0.05587134">
    <testsuite name="src/broken.test.js" timestamp="2026-12-29T13:35:32.953Z" hostname="vm" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="src/broken.test.js" name="src/broken.test.js" time="0">
            <failure message="Cannot find module &apos;./money&apos; imported from &apos;/ci/shop/vit/src/broken.test.js&apos;" type="Error">
Error: Cannot find module &apos;./money&apos; imported from &apos;/ci/shop/vit/src/broken.test.js&apos;
 ❯ src/broken.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
Caused by: Error: Failed to load url ./money (resolved id: ./money) in /ci/shop/vit/src/broken.test.js. Does the file exist?
 ❯ loadAndTransform ../node_modules/vite/dist/node/chunks/config.js:22907:33
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="src/cart.test.js" timestamp="2026-12-29T13:35:33.002Z" hostname="vm" tests="10" failures="1" errors="0" skipped="2" time="0.015190948">
        <testcase classname="src/cart.test.js" name="cart &gt; adds" time="0.000780812">
        </testcase>
        <testcase classname="src/cart.test.js" name="cart &gt; adds twice" time="0.000108082">
        </testcase>
        <testcase classname="src/cart.test.js" name="cart &gt; costs $5 (net) [a|b] + 1.5?" time="0.012396074">
            <failure message="got 1200, want 1250" type="Error">
Error: got 1200, want 1250
 ❯ src/cart.test.js:5:53
            </failure>
        </testcase>
        <testcase classname="src/cart.test.js" name="cart &gt; empty &gt; adds" time="0.00022015">
        </testcase>
        <testcase classname="src/cart.test.js" name="cart &gt; a &gt; b" time="0.000091207">
        </testcase>
        <testcase classname="src/cart.test.js" name="cart &gt; rounds" time="0">
            <skipped/>
        </testcase>
        <testcase classname="src/cart.test.js" name="cart &gt; later" time="0">
            <skipped/>
        </testcase>
        <testcase classname="src/cart.test.js" name="login &gt; adds" time="0.000058668">
        </testcase>
        <testcase classname="src/cart.test.js" name="-1 is it&apos;s own" time="0.000038758">
        </testcase>
        <testcase classname="src/cart.test.js" name="adds" time="0.000106059">
        </testcase>
    </testsuite>
    <testsuite name="src/hook.test.js" timestamp="2026-12-29T13:35:33.035Z" hostname="vm" tests="2" failures="1" errors="0" skipped="1" time="0.015592641">
        <testcase classname="src/hook.test.js" name="db &gt; reads" time="0">
            <skipped/>
        </testcase>
        <testcase classname="src/hook.test.js" name="db" time="0.014741062">
            <failure message="no database" type="Error">
Error: no database
 ❯ src/hook.test.js:2:48
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="src/leak.test.js" timestamp="2026-12-29T13:35:33.043Z" hostname="vm" tests="1" failures="0" errors="0" skipped="0" time="0.025087751">
        <testcase classname="src/leak.test.js" name="leaks" time="0.023691755">
        </testcase>
    </testsuite>
</testsuites>
